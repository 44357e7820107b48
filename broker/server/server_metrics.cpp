#include "broker/server/server_metrics.hpp"

#include <utility>

namespace ferry::broker {
namespace {

prometheus::Family<prometheus::Counter>& counter_family(prometheus::Registry& registry,
                                                        const std::string& name, const std::string& help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
}

std::string label_of(drop_cause cause) {
    switch (cause) {
        case drop_cause::too_many_connections: return "too_many_connections";
        case drop_cause::request_too_large: return "request_too_large";
        case drop_cause::malformed_request: return "malformed_request";
        case drop_cause::unsupported_request: return "unsupported_request";
        case drop_cause::handler: return "failed_without_reply";
        case drop_cause::idle: return "idle";
        case drop_cause::stalled: return "stalled";
        case drop_cause::unauthenticated: return "unauthenticated";
    }
    std::unreachable();
}

}  // namespace

server_metrics::server_metrics(prometheus::Registry& registry)
    : latency_{prometheus::BuildHistogram()
                   .Name("ferry_broker_request_seconds")
                   .Help("From a request's last byte until its reply is ready, long polls included.")
                   .Register(registry)},
      errors_{counter_family(registry, "ferry_broker_request_errors_total", "Error codes in replies.")},
      dropped_{counter_family(registry, "ferry_broker_dropped_connections_total",
                              "Connections that the broker closed.")},
      connections_{prometheus::BuildGauge()
                       .Name("ferry_broker_connections")
                       .Help("Open client connections.")
                       .Register(registry)
                       .Add({})},
      received_{counter_family(registry, "ferry_broker_request_bytes_total", "Bytes of requests.").Add({})},
      sent_{counter_family(registry, "ferry_broker_reply_bytes_total", "Bytes of replies.").Add({})} {}

void server_metrics::request_done(const kafka::wire::message_info& api, duration took,
                                  const error_counts& errors) {
    prometheus::Histogram*& latency = latency_by_api_[api.key];
    if (latency == nullptr) {
        latency = &latency_.Add({{"api", std::string{api.name}}},
                                prometheus::Histogram::BucketBoundaries{0.0001, 0.0005, 0.001, 0.005, 0.01,
                                                                        0.05, 0.1, 0.5, 1, 5, 30});
    }
    latency->Observe(to_seconds(took));
    for (const auto& [code, count] : errors) {
        errors_.Add({{"api", std::string{api.name}}, {"error", kafka::name_of(code)}})
            .Increment(static_cast<double>(count));
    }
}

void server_metrics::connection_dropped(drop_cause cause) {
    dropped_.Add({{"cause", label_of(cause)}}).Increment();
}

}  // namespace ferry::broker
