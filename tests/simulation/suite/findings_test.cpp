// Seeds that once failed. Any change shifts a run's timing, so each also runs its plan with other timings.
#include <gmock/gmock.h>

#include "base/log.hpp"
#include "tests/simulation/checker/checker.hpp"
#include "tests/simulation/scenario/run.hpp"

namespace ferry::simulation {
namespace {

struct finding {
    const char* name;
    std::uint64_t seed;
    plan (*make_plan)(std::uint64_t) = plan_for;
};

constexpr auto findings = std::to_array<finding>({
    {"a_backlog_that_nothing_has_dated_has_no_lag", 33},
    {"a_write_after_a_cut_aborts_the_transaction_that_it_split", 64},
    {"a_late_commit_of_ferrys_is_no_move", 171},
    {"evidence_from_before_a_repaired_marker_is_dropped", 198},
    {"a_new_instance_moves_offsets_in_the_opposite_flows_copies", 361},
    {"a_group_that_returns_to_the_offset_that_ferry_gave_it_is_synced", 421},
    // Its second timing also writes to the old primary before the reverse lane begins.
    {"a_failover_can_be_forced_in_the_hold_after_a_failback", 439},
    {"no_offset_is_synced_past_a_cut_that_the_lane_has_not_met", 444},
    {"a_clock_that_is_behind_does_not_undo_a_later_failover", 529},
    {"a_reopened_transaction_ends_before_the_cut_is_judged", 711},
    {"an_aborted_batch_does_not_pass_for_the_last_copied_one", 1853},
    {"a_cut_that_takes_only_a_marker_is_noticed", 2743},
    {"a_commit_that_is_not_answered_yet_can_be_seen", 2875},
    {"a_consumer_that_crashes_may_have_committed", 5437},
    {"a_late_commit_can_arrive_after_the_last_member_has_left", 7674},
    {"a_late_commit_can_arrive_before_the_first_member_has_joined", 8846},
    {"a_deposed_coordinator_gives_no_old_offset", 465, cluster_plan_for},
    {"a_group_whose_partition_has_no_leader_is_not_overlooked", 2643, cluster_plan_for},
});

class a_finding : public testing::TestWithParam<finding> {};

TEST_P(a_finding, stays_fixed) {
    constexpr int timings = can_plant_bugs ? 1 : 8;
    log::set_level(log::level::error);
    plan chosen = GetParam().make_plan(GetParam().seed);
    for (int left = timings; left > 0; --left, ++chosen.seed) {
        EXPECT_EQ(judge(simulate(chosen)).text(), "") << "timing " << chosen.seed;
    }
}

INSTANTIATE_TEST_SUITE_P(simulation, a_finding, testing::ValuesIn(findings),
                         [](const auto& each) { return std::string{each.param.name}; });

// Runs the plan with one timing after another, until the situation has come about.
template <class Predicate>
void expect_clean_until(plan chosen, Predicate has_come_about) {
    log::set_level(log::level::error);
    for (chosen.seed = 1; chosen.seed <= 20; ++chosen.seed) {
        const history events = simulate(chosen);
        ASSERT_EQ(judge(events).text(), "") << "timing " << chosen.seed;
        if (has_come_about(events)) {
            return;
        }
    }
    FAIL() << "the situation did not come about";
}

plan under_one_name(std::vector<episode> episodes, std::vector<trait> traits = {}) {
    return {.keeps_names = true,
            .partitions = 2,
            .commit_interval = 100ms,
            .request_timeout = 2s,
            .wan_delay = 20ms,
            .segment_bytes = 65536,
            .traits = std::move(traits),
            .episodes = std::move(episodes),
            .faults = {fault_kind::reset},
            .fault_time = 10s};
}

// The markers of its aborts keep the fenced topic's end moving.
TEST(simulation, a_transactional_producer_that_keeps_trying_does_not_hold_up_a_failback) {
    expect_clean_until(under_one_name({episode::planned}), [](const history& events) {
        EXPECT_EQ(count_of(events, event_kind::operation, "failback", call_outcome::failed), 0);
        return count_of(events, event_kind::operation, "failback") == 1;
    });
}

TEST(simulation, group_sync_does_not_pass_what_is_written_after_a_fence_is_lifted) {
    expect_clean_until(
        under_one_name({episode::planned, episode::forced}, {trait::stragglers}),
        [](const history& events) { return count_of(events, event_kind::operation, "rescue") > 1; });
}

TEST(simulation, writes_on_the_new_primary_do_not_count_as_stranded) {
    expect_clean_until(under_one_name({episode::forced, episode::forced}), [](const history& events) {
        return count_of(events, event_kind::operation, "failback") == 2;
    });
}

}  // namespace
}  // namespace ferry::simulation
