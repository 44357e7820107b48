#pragma once

#include <array>
#include <atomic>

#include "base/error.hpp"
#include "replicator/status/flow_status.hpp"

namespace ferry::replicator {

// What one instance counts for a flow, from any of its threads. It outlasts the lanes, so that no total falls
// when one of them moves away.
class flow_meters {
public:
    void count_error(cluster_role where, const error& why);
    void count_throttle(throttler by, duration pause);
    void count_latency(const latency_histogram& more);

    void read_into(flow_status& status) const;

private:
    using counter = std::atomic<std::int64_t>;

    std::array<std::array<counter, error_causes.size()>, 2> errors_{};
    std::array<counter, throttlers.size()> throttled_nanoseconds_{};
    std::array<counter, latency_histogram::bounds_seconds.size() + 1> latency_counts_{};
    std::atomic<double> latency_sum_seconds_ = 0;
};

}  // namespace ferry::replicator
