#pragma once

#include <cstdint>
#include <vector>

#include "kafka/client/cluster_view.hpp"

namespace ferry::checkpoint {

// The numbers of lanes that a flow has had, and the lane that they give each partition. Every instance and
// release must agree on it. A raise moves partitions only to the lanes that it adds, so a partition's lane
// never goes down.
class lane_layout {
public:
    // A count that is no higher than the present one changes nothing.
    void raise_to(std::int32_t count) {
        if (count > lanes()) {
            counts_.push_back(count);
        }
    }

    [[nodiscard]] std::int32_t lanes() const { return counts_.empty() ? 0 : counts_.back(); }
    [[nodiscard]] bool was_raised() const { return counts_.size() > 1; }

    // The layout up to the raise that added the lane, and up to the one before, which is empty for a first
    // lane.
    [[nodiscard]] lane_layout at_birth_of(std::int32_t lane) const;
    [[nodiscard]] lane_layout before_birth_of(std::int32_t lane) const;

    [[nodiscard]] std::int32_t lane_of(const kafka::topic_partition& source) const;

private:
    std::vector<std::int32_t> counts_;
};

}  // namespace ferry::checkpoint
