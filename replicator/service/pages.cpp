#include "replicator/service/pages.hpp"

#include "base/system/process_metrics.hpp"
#include "replicator/service/health.hpp"
#include "replicator/service/mirror_maker_metrics.hpp"
#include "replicator/service/page/status_page.hpp"
#include "replicator/service/status_message.hpp"
#include "replicator/status/pacing.hpp"

namespace ferry::replicator {
namespace {

// Samples the flows' lag for as long as it lives, so that the page has a past whenever it is first opened.
class status_page_server {
public:
    explicit status_page_server(flow_set& flows) : flows_{flows}, sampling_{flows.loop()} {
        sampling_.spawn(keep_sampling());
    }

    task<http::response> serve() {
        const v1::GetStatusResponse status = status_message(co_await flows_.statuses());
        co_return http::response{.content_type = "text/html; charset=utf-8",
                                 .body = status_page(status, history_, flows_.loop().wall_now())};
    }

private:
    task<> keep_sampling() {
        constexpr pacing sampling_pace{lag_history::interval, 1000, 30s};
        for (std::size_t partitions = 0;;) {
            co_await flows_.loop().sleep_for(sampling_pace.among(partitions));
            const std::vector<flow_status> statuses = co_await flows_.statuses();
            history_.add(statuses, flows_.loop().now());
            partitions = partitions_in(statuses);
        }
    }

    flow_set& flows_;
    lag_history history_;
    task_group sampling_;
};

task<http::response> serve_style_sheet() {
    co_return http::response{.content_type = "text/css; charset=utf-8",
                             .body = std::string{status_style_sheet()}};
}

task<http::response> serve_metrics(flow_set& flows, metric_choices chosen) {
    const std::vector<flow_status> statuses = co_await flows.statuses();
    co_return http::response{.content_type = std::string{http::metrics_content_type},
                             .body = metrics_text(statuses, chosen.detail) +
                                     (chosen.mirror_maker_names ? mirror_maker_metrics_text(statuses) : "") +
                                     process_metrics_text()};
}

task<http::response> serve_health(flow_set& flows, bool (*passes)(flow_state)) {
    co_return health_page(co_await flows.statuses(), passes);
}

// For a supervisor that restarts what fails its probe: a restart does not bring a dead region back.
task<http::response> serve_liveness() {
    co_return http::response{.body = "alive\n"};
}

}  // namespace

http::routes pages_of(flow_set& flows, metric_choices metrics) {
    return {
        {"/", [page = std::make_shared<status_page_server>(flows)] { return page->serve(); }},
        {"/status.css", serve_style_sheet},
        {"/metrics", [&flows, metrics] { return serve_metrics(flows, metrics); }},
        {"/healthz", [&flows] { return serve_health(flows, is_healthy); }},
        {"/readyz", [&flows] { return serve_health(flows, is_ready); }},
        {"/livez", serve_liveness},
    };
}

}  // namespace ferry::replicator
