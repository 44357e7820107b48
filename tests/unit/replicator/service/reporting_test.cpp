#include <limits>

#include <gmock/gmock.h>

#include "replicator/service/health.hpp"
#include "replicator/service/json.hpp"
#include "replicator/service/metrics.hpp"
#include "replicator/service/page/pictures.hpp"
#include "replicator/service/page/status_page.hpp"
#include "replicator/service/status_message.hpp"
#include "replicator/service/status_text.hpp"

namespace ferry::test {
namespace {

using namespace replicator;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class reporting : public testing::Test {
protected:
    reporting() {
        flow.lanes = {{.index = 0}};
        flow.partitions = {
            {.topic = "orders",
             .target_topic = "east.orders",
             .partition = 0,
             .position = 5'000'000'000,
             .source_end = 5'000'000'007,
             .lag_records = 7,
             .lag_seconds = 1.5,
             .retention_headroom_seconds = std::numeric_limits<double>::infinity(),
             .copied_records = 40},
            {.topic = "orders",
             .target_topic = "east.orders",
             .partition = 1,
             .halted = halt{cause::retention, "offsets were deleted", wall_time{24h}},
             .position = 20,
             .lag_records = 3,
             .lag_seconds = 600,
             .lost_records = 9,
             .incident_counts = {{cause::retention, 2}}},
        };
    }

    std::string metrics() { return metrics_text({&flow, 1}); }
    v1::GetStatusResponse message() { return status_message({&flow, 1}); }

    flow_status flow{.name = "f",
                     .state = flow_state::degraded,
                     .delivery = "exactly-once",
                     .source = {"east", "id-1"},
                     .target = {"west", "id-2", "refused"}};
};

TEST_F(reporting, metrics_give_each_partition_and_every_state_and_cause) {
    const std::string text = metrics();
    for (const char* line : {
             R"(ferry_lag_seconds{flow="f",topic="orders",partition="0"} 1.5)",
             R"(ferry_copied_records_total{flow="f",topic="orders",partition="0"} 40)",
             R"(ferry_lost_records_total{flow="f",topic="orders",partition="1"} 9)",
             R"(ferry_retention_headroom_seconds{flow="f",topic="orders",partition="0"} +Inf)",
             R"(ferry_halted_partitions{flow="f",cause="retention"} 1)",
             R"(ferry_halted_partitions{flow="f",cause="source_offline"} 0)",
             R"(ferry_incidents_total{flow="f",cause="retention",lane="0"} 2)",
             R"(ferry_flow_state{flow="f",state="degraded"} 1)",
             R"(ferry_flow_state{flow="f",state="running"} 0)",
             R"(ferry_cluster_reachable{flow="f",side="source"} 1)",
             R"(ferry_cluster_reachable{flow="f",side="target"} 0)",
         }) {
        EXPECT_THAT(text, HasSubstr(fmt::format("\n{}\n", line)));
    }
}

TEST_F(reporting, without_partition_series_a_topic_gives_its_worst_and_its_sums) {
    const auto by_lane = [this] { return metrics_text({&flow, 1}, metric_detail::lanes); };
    EXPECT_THAT(by_lane(), AllOf(HasSubstr(R"(ferry_lag_seconds{flow="f",topic="orders",lane="0"} 600)"),
                                 HasSubstr(R"(ferry_lag_records{flow="f",topic="orders",lane="0"} 10)"),
                                 Not(HasSubstr("partition=")), Not(HasSubstr("headroom_seconds{"))));
}

TEST_F(reporting, another_instances_lanes_have_no_series_but_count_in_the_flows_lag) {
    flow.groups = {{.name = "billing", .checkpoint_age_seconds = 1}};
    EXPECT_THAT(metrics(), HasSubstr("group="));
    flow.lanes[0].is_here = false;
    EXPECT_THAT(metrics(),
                AllOf(Not(HasSubstr("topic=")), Not(HasSubstr("group=")), Not(HasSubstr("groups{")),
                      HasSubstr(R"(ferry_halted_partitions{flow="f",cause="retention"} 0)"),
                      HasSubstr(R"(ferry_flow_lag_seconds{flow="f"} 600)")));
    flow.is_complete = false;
    EXPECT_THAT(metrics(), Not(HasSubstr("ferry_flow_lag_seconds{")));
}

TEST_F(reporting, a_cluster_that_was_not_tried_yet_is_not_called_unreachable) {
    flow.source = {"east"};
    EXPECT_THAT(metrics(), Not(HasSubstr(R"(ferry_cluster_reachable{flow="f",side="source"})")));
}

TEST_F(reporting, the_latency_histogram_is_cumulative) {
    flow.latency.observe(0.25, 2);
    flow.latency.observe(9000, 1);
    EXPECT_THAT(
        metrics(),
        AllOf(HasSubstr(R"(_bucket{flow="f",le="0.25"} 2)"), HasSubstr(R"(_bucket{flow="f",le="3600"} 2)"),
              HasSubstr(R"(_bucket{flow="f",le="+Inf"} 3)"), HasSubstr(R"(_sum{flow="f"} 9000.5)")));
}

TEST_F(reporting, a_lag_that_is_not_known_is_never_shown_as_zero) {
    EXPECT_EQ(message().flows(0).lag_seconds(), 600);
    EXPECT_EQ(message().flows(0).lag_records(), 10);
    flow.partitions[1].lag_seconds.reset();
    EXPECT_FALSE(message().flows(0).has_lag_seconds());
    EXPECT_THAT(metrics(), Not(HasSubstr(R"(ferry_lag_seconds{flow="f",topic="orders",partition="1"})")));
    flow.partitions.clear();
    EXPECT_FALSE(message().flows(0).has_lag_records());
}

TEST_F(reporting, json_has_numbers_as_numbers_and_null_for_the_unknown) {
    EXPECT_THAT(
        json_text(message()),
        AllOf(HasSubstr(R"("halted":null,"position":5000000000,)"), HasSubstr(R"("source_end":null,)"),
              HasSubstr(R"("retention_headroom_seconds":null,"safe_from_retention":true)"),
              HasSubstr(R"("since":"1970-01-02T00:00:00Z")"), HasSubstr(R"("notices":[])")));
}

TEST_F(reporting, the_text_gives_lag_by_topic_or_by_partition_and_ends_with_the_trouble) {
    EXPECT_EQ(status_text(message(), status_detail::topics),
              "f: degraded (east to west, exactly-once), 10m behind\n"
              "  TOPIC   COPY         PARTITIONS  LAG  BEHIND  COPIED  LOST\n"
              "  orders  east.orders  2           10   10m     40      9     1 halted\n"
              "  halted since 1970-01-02T00:00:00Z: orders/1 (retention): offsets were deleted\n"
              "  problem: west: refused\n");
    EXPECT_THAT(
        status_text(message(), status_detail::partitions),
        HasSubstr("  orders  0          5000000000  5000000007  7    1.5s    -         0\n"
                  "  orders  1          20          ?           3    10m     ?         9     halted\n"));
}

TEST_F(reporting, text_from_a_cluster_stays_text_everywhere) {
    flow.partitions[0].topic = "<b>\"\n\x1b\xff";
    flow.problem = flow.partitions[0].topic;
    EXPECT_THAT(metrics(), HasSubstr(R"(topic="<b>\"\\x0a\\x1b\\xff")"));
    EXPECT_THAT(json_text(message()), HasSubstr(R"("problem":"<b>\"\\x0a\\x1b\\xff")"));
    EXPECT_THAT(status_page(message(), {}, {}),
                AllOf(HasSubstr("&lt;b&gt;"), Not(HasSubstr("<b>")), Not(HasSubstr("\x1b"))));
    EXPECT_EQ(health_page({&flow, 1}, is_ready).body, "f: degraded: <b>\"\\x0a\\x1b\\xff\n");
}

TEST_F(reporting, a_failover_shows_in_the_text_the_metrics_and_the_page) {
    flow.failover = {
        .topics = {{"orders", "f/1", true, "acl", 12, 90}, {"refunds", "f/1", true, "pending"}},
        .operations =
            {{.id = "f/2", .kind = "rescue", .state = "running", .is_active = true, .caller = "<ann>"}},
        .next_steps = {"Fail back."},
    };
    EXPECT_THAT(status_text(message(), status_detail::topics),
                AllOf(HasSubstr("orders   f/1        yes          acl      12        90.0s"),
                      HasSubstr("operation f/2 (rescue) is running\n  next: Fail back.\n")));
    EXPECT_THAT(metrics(), AllOf(HasSubstr(R"(ferry_stranded_records{flow="f",topic="orders"} 12)"),
                                 Not(HasSubstr(R"(ferry_stranded_records{flow="f",topic="refunds"})")),
                                 HasSubstr(R"(ferry_source_fenced{flow="f",topic="refunds"} 0)"),
                                 HasSubstr(R"(ferry_operation_running{flow="f"} 1)")));
    EXPECT_THAT(status_page(message(), {}, {}), AllOf(HasSubstr("&lt;ann&gt;"), HasSubstr("Fail back.")));
}

TEST_F(reporting, a_long_table_on_the_page_keeps_the_rows_that_need_attention) {
    flow.groups.resize(page_rows_max + 5, {.name = "quiet"});
    flow.groups.push_back({.name = "stuck", .state = group_state::failed, .explanation = "denied"});
    EXPECT_THAT(status_page(message(), {}, {}), AllOf(HasSubstr("stuck"), HasSubstr("And 6 more.")));
}

TEST_F(reporting, the_chart_keeps_ten_minutes_and_has_a_gap_where_the_lag_was_not_known) {
    lag_history history;
    for (const duration when : {0min, 5min, 6min, 11min}) {
        flow.is_complete = when != 6min;
        history.add({&flow, 1}, instant{} + when);
    }
    EXPECT_EQ(history.of("f").size(), 3);
    EXPECT_THAT(lag_chart(history.of("f")).text(),
                AllOf(HasSubstr(R"(points="50.0 56.0 ")"), HasSubstr(R"(points="630.0 56.0 ")"),
                      HasSubstr("6m ago")));
}

TEST_F(reporting, health_follows_the_worst_flow) {
    const auto codes = [](flow_state state) {
        const std::vector<flow_status> flows{{.state = state}, {.state = flow_state::running}};
        return std::pair{health_page(flows, is_healthy).status, health_page(flows, is_ready).status};
    };
    using enum flow_state;
    for (const flow_state state : {running, paused, standby}) {
        EXPECT_THAT(codes(state), testing::Pair(200, 200));
    }
    EXPECT_THAT(codes(degraded), testing::Pair(503, 200));
    for (const flow_state state : {starting, stalled, blocked, stopping}) {
        EXPECT_THAT(codes(state), testing::Pair(503, 503));
    }
}

}  // namespace
}  // namespace ferry::test
