#pragma once

#include <prometheus/collectable.h>

#include "broker/groups/group_coordinator.hpp"

namespace ferry::broker {

// How far each group is behind, worked out when it is asked for. Collect on the broker's loop.
class group_lag final : public prometheus::Collectable {
public:
    group_lag(const group_coordinator& groups, const coordinator_storage& storage)
        : groups_{groups}, storage_{storage} {}

    [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const override;

private:
    const group_coordinator& groups_;
    const coordinator_storage& storage_;
};

}  // namespace ferry::broker
