#pragma once

#include <map>
#include <string_view>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include "base/time.hpp"
#include "broker/server/response_errors.hpp"

namespace ferry::broker {

// Why the server, and not the client, ended a connection.
enum class drop_cause : std::uint8_t {
    too_many_connections,
    request_too_large,
    malformed_request,
    unsupported_request,
    handler,
    idle,
    stalled,
    unauthenticated,
};

class server_metrics {
public:
    explicit server_metrics(prometheus::Registry& registry);

    void request_done(const kafka::wire::message_info& api, duration took, const error_counts& errors);
    void connection_dropped(drop_cause cause);

    void set_connections(std::size_t count) { connections_.Set(static_cast<double>(count)); }
    void received(std::size_t bytes) { received_.Increment(static_cast<double>(bytes)); }
    void sent(std::size_t bytes) { sent_.Increment(static_cast<double>(bytes)); }

private:
    prometheus::Family<prometheus::Histogram>& latency_;
    prometheus::Family<prometheus::Counter>& errors_;
    prometheus::Family<prometheus::Counter>& dropped_;
    prometheus::Gauge& connections_;
    prometheus::Counter& received_;
    prometheus::Counter& sent_;
    std::map<std::int16_t, prometheus::Histogram*> latency_by_api_;
};

}  // namespace ferry::broker
