#include "replicator/status/flow_status.hpp"

#include <algorithm>

namespace ferry::replicator {

std::string_view name_of(flow_state state) {
    switch (state) {
        case flow_state::starting: return "starting";
        case flow_state::running: return "running";
        case flow_state::degraded: return "degraded";
        case flow_state::stalled: return "stalled";
        case flow_state::paused: return "paused";
        case flow_state::standby: return "standby";
        case flow_state::blocked: return "blocked";
        case flow_state::stopping: return "stopping";
        case flow_state::retired: return "retired";
        case flow_state::failed_over: return "failed_over";
    }
    return "unknown";
}

std::string_view name_of(group_state state) {
    switch (state) {
        case group_state::synced: return "synced";
        case group_state::waiting: return "waiting";
        case group_state::active: return "active";
        case group_state::moved: return "moved";
        case group_state::failed: return "failed";
    }
    return "unknown";
}

void latency_histogram::observe(double seconds, std::int64_t records) {
    counts[std::ranges::lower_bound(bounds_seconds, seconds) - bounds_seconds.begin()] += records;
    sum_seconds += seconds * static_cast<double>(records);
}

bool flow_status::holds(std::int32_t lane) const {
    return std::ranges::any_of(
        lanes, [lane](const lane_status& each) { return each.index == lane && each.is_here; });
}

std::optional<double> flow_status::lag_seconds() const {
    std::optional<double> longest;
    for (const partition_status& partition : partitions) {
        if (!partition.lag_seconds || !is_complete) {
            return std::nullopt;
        }
        longest = std::max(longest, partition.lag_seconds);
    }
    return longest;
}

}  // namespace ferry::replicator
