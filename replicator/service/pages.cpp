#include "replicator/service/pages.hpp"

#include "base/system/process_metrics.hpp"
#include "replicator/service/health.hpp"
#include "replicator/service/status_message.hpp"
#include "replicator/service/status_text.hpp"

namespace ferry::replicator {
namespace {

task<http::response> serve_status(flow_set& flows) {
    co_return http::response{.content_type = "text/html; charset=utf-8",
                             .body = status_html(status_message(co_await flows.statuses()))};
}

task<http::response> serve_metrics(flow_set& flows, metric_detail detail) {
    co_return http::response{
        .content_type = std::string{http::metrics_content_type},
        .body = metrics_text(co_await flows.statuses(), detail) + process_metrics_text()};
}

task<http::response> serve_health(flow_set& flows, bool (*passes)(flow_state)) {
    co_return health_page(co_await flows.statuses(), passes);
}

// For a supervisor that restarts what fails its probe: a restart does not bring a dead region back.
task<http::response> serve_liveness() {
    co_return http::response{.body = "alive\n"};
}

}  // namespace

http::routes pages_of(flow_set& flows, metric_detail detail) {
    return {
        {"/", [&flows] { return serve_status(flows); }},
        {"/metrics", [&flows, detail] { return serve_metrics(flows, detail); }},
        {"/healthz", [&flows] { return serve_health(flows, is_healthy); }},
        {"/readyz", [&flows] { return serve_health(flows, is_ready); }},
        {"/livez", serve_liveness},
    };
}

}  // namespace ferry::replicator
