#pragma once

#include <span>

#include "ferry/v1/replicator.pb.h"
#include "replicator/status/flow_status.hpp"

namespace ferry::replicator {

v1::GetStatusResponse status_message(std::span<const flow_status> flows);

// The lag of several partitions: the longest time and all records. Unknown if that of any one is.
struct total_lag {
    std::optional<double> seconds = 0;
    std::optional<std::int64_t> records = 0;

    void add(const v1::PartitionStatus& partition);
};

v1::GroupStatus group_message(const group_status& group);

}  // namespace ferry::replicator
