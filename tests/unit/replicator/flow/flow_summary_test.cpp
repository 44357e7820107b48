#include "replicator/flow/flow_summary.hpp"

#include <gtest/gtest.h>

namespace ferry::replicator {
namespace {

class flow_summary_test : public testing::Test {
protected:
    flow_status summary() const {
        flow_status status = known;
        complete_status(status, standing, reports);
        return status;
    }

    flow_status known{.source = {"east"}, .target = {"west"}};
    flow_standing standing{.lanes_settled = true, .topics_known = true};
    std::vector<lane_report> reports{{.has_read_journal = true, .partitions = {{.position = 0}}}};
};

TEST_F(flow_summary_test, a_flow_runs_only_once_every_partition_has_a_position) {
    EXPECT_EQ(summary().state, flow_state::running);
    reports[0].partitions.push_back({.partition = 1});
    EXPECT_EQ(summary().state, flow_state::starting);
    standing.has_started = true;
    EXPECT_EQ(summary().state, flow_state::running);
}

TEST_F(flow_summary_test, one_halted_partition_degrades_it) {
    reports[0].partitions[0].halted = halt{};
    EXPECT_EQ(summary().state, flow_state::degraded);
}

TEST_F(flow_summary_test, a_lane_that_cannot_commit_stalls_it) {
    reports[0].lane.problem = "no producer epoch";
    EXPECT_EQ(summary().state, flow_state::stalled);
    EXPECT_EQ(summary().problem, "lane 0: no producer epoch");
}

TEST_F(flow_summary_test, a_lost_source_stalls_it_unless_it_is_paused) {
    known.source.problem = "Connection refused";
    EXPECT_EQ(summary().problem, "east: Connection refused");
    standing.paused = true;
    EXPECT_EQ(summary().state, flow_state::paused);
}

TEST_F(flow_summary_test, another_instances_trouble_stalls_it_only_if_no_lane_commits) {
    reports.push_back({.lane = {.index = 1, .problem = "no producer epoch", .is_here = false}});
    EXPECT_EQ(summary().state, flow_state::degraded);
    reports.erase(reports.begin());
    EXPECT_EQ(summary().state, flow_state::stalled);
}

TEST_F(flow_summary_test, a_lane_that_is_not_heard_of_leaves_it_incomplete) {
    EXPECT_TRUE(summary().is_complete);
    reports.push_back({.lane = {.index = 1, .is_here = false}});
    EXPECT_FALSE(summary().is_complete);
    EXPECT_EQ(summary().state, flow_state::starting);
    standing.has_started = true;
    EXPECT_EQ(summary().state, flow_state::running);
}

TEST_F(flow_summary_test, a_partition_in_two_reports_belongs_to_the_higher_lane) {
    reports.push_back({.has_read_journal = true, .partitions = {{.lane = 3, .position = 9}}});
    ASSERT_EQ(summary().partitions.size(), 1);
    EXPECT_EQ(summary().partitions[0].position, 9);
}

TEST_F(flow_summary_test, it_stands_by_only_when_the_group_says_so) {
    reports[0].lane.is_here = false;
    EXPECT_EQ(summary().state, flow_state::standby);
    standing.lanes_settled = false;
    EXPECT_EQ(summary().state, flow_state::starting);
}

}  // namespace
}  // namespace ferry::replicator
