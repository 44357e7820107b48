#include "replicator/status/flow_meters.hpp"

#include <algorithm>
#include <utility>

#include "kafka/client/producer_session.hpp"

namespace ferry::replicator {
namespace {

std::string_view error_cause_of(const error& why) {
    if (kafka::is_fenced(why)) {
        return "fenced";
    }
    switch (why.kind) {
        case error_kind::unreachable: return "unreachable";
        case error_kind::timed_out: return "timed_out";
        case error_kind::denied: return "denied";
        case error_kind::refused: return "refused";
        case error_kind::not_found: return "not_found";
        case error_kind::unsupported: return "unsupported";
        case error_kind::malformed: return "malformed";
        default: return "other";
    }
}

}  // namespace

void flow_meters::count_error(cluster_role where, const error& why) {
    const auto place = std::ranges::find(error_causes, error_cause_of(why)) - error_causes.begin();
    ++errors_.at(std::to_underlying(where)).at(place);
}

void flow_meters::count_throttle(throttler by, duration pause) {
    if (pause > duration::zero()) {
        throttled_nanoseconds_.at(std::to_underlying(by)) += pause.count();
    }
}

void flow_meters::count_latency(const latency_histogram& more) {
    for (std::size_t bucket = 0; bucket < more.counts.size(); ++bucket) {
        if (more.counts[bucket] != 0) {
            latency_counts_[bucket] += more.counts[bucket];
        }
    }
    latency_sum_seconds_ += more.sum_seconds;
}

void flow_meters::read_into(flow_status& status) const {
    std::ranges::copy(errors_[std::to_underlying(cluster_role::source)], status.source.errors.begin());
    std::ranges::copy(errors_[std::to_underlying(cluster_role::target)], status.target.errors.begin());
    std::ranges::transform(throttled_nanoseconds_, status.throttled_seconds.begin(),
                           [](std::int64_t count) { return to_seconds(duration{count}); });
    std::ranges::copy(latency_counts_, status.latency.counts.begin());
    status.latency.sum_seconds = latency_sum_seconds_;
}

}  // namespace ferry::replicator
