#include <set>

#include <gmock/gmock.h>

#include "base/log.hpp"
#include "tests/simulation/checker/checker.hpp"
#include "tests/simulation/scenario/run.hpp"

namespace ferry::simulation {
namespace {

constexpr auto fixed_seeds = std::to_array<std::uint64_t>({1, 2, 3, 4, 5, 9, 11, 16, 28, 32, 39});

history quietly(const plan& chosen) {
    log::set_level(log::level::error);
    return simulate(chosen);
}

class fixed_seed : public testing::TestWithParam<std::uint64_t> {};

TEST_P(fixed_seed, shows_no_anomaly) {
    const history events = quietly(plan_for(GetParam()));

    EXPECT_EQ(judge(events).text(), "") << "See scripts/simulate --trace " << GetParam();
    for (const event_kind kind : {event_kind::end, event_kind::poll, event_kind::commit, event_kind::fault}) {
        EXPECT_GT(count_of(events, kind), 0);
    }
    EXPECT_GT(count_of(events, event_kind::end, "", call_outcome::failed), 0);
}

INSTANTIATE_TEST_SUITE_P(simulation, fixed_seed, testing::ValuesIn(fixed_seeds),
                         testing::PrintToStringParamName());

TEST(simulation, the_fixed_seeds_plan_every_topology_episode_and_fault) {
    std::set<topology> shapes;
    std::set<episode> episodes;
    std::set<fault_kind> faults;
    for (const std::uint64_t seed : fixed_seeds) {
        const plan chosen = plan_for(seed);
        shapes.insert(chosen.shape);
        episodes.insert(chosen.episodes.begin(), chosen.episodes.end());
        faults.insert(chosen.faults.begin(), chosen.faults.end());
    }
    EXPECT_EQ(shapes.size(), std::to_underlying(topology::fan_out) + 1);
    EXPECT_EQ(episodes.size(), std::to_underlying(episode::forced) + 1);
    EXPECT_EQ(faults.size(), std::to_underlying(fault_kind::retention) + 1);
}

TEST(simulation, a_seed_replays_exactly_and_its_history_reads_back) {
    const history first = quietly(plan_for(1));
    const std::string text = text_of(first);

    EXPECT_EQ(digest_of(text_of(quietly(plan_for(1)))), digest_of(text));
    EXPECT_TRUE(parse_history(text) == first);
}

// The markers of its aborts kept the fenced topic's end moving, and the drain waited for ever.
TEST(simulation, a_transactional_producer_that_keeps_trying_does_not_hold_up_a_failback) {
    const history events = quietly(plan_for(33));

    EXPECT_EQ(judge(events).text(), "");
    EXPECT_EQ(count_of(events, event_kind::operation, "failback"), 1);
    EXPECT_EQ(count_of(events, event_kind::operation, "failback", call_outcome::failed), 0);
}

// The flow that was waiting to get its topics back offered them for a rescue, which then passed over them.
TEST(simulation, writes_on_the_new_primary_do_not_count_as_stranded) {
    constexpr std::uint64_t after_a_failback = 53;
    constexpr std::uint64_t after_a_second_forced_failover = 8;

    EXPECT_EQ(judge(quietly(plan_for(after_a_failback))).text(), "");
    EXPECT_EQ(judge(quietly(plan_for(after_a_second_forced_failover))).text(), "");
}

// A forced failover gave the topic back just after the rescue began, which then waited for a count for ever.
TEST(simulation, a_rescue_ends_when_its_topic_is_no_longer_failed_over) {
    const history events = quietly(plan_for(236));

    EXPECT_EQ(judge(events).text(), "");
    EXPECT_EQ(count_of(events, event_kind::operation, "rescue", call_outcome::failed), 1);
}

// After a restart, a partition that had never caught up showed no lag until its first fetch.
TEST(simulation, a_backlog_that_has_just_been_found_does_not_read_as_fresh) {
    EXPECT_EQ(judge(quietly(plan_for(17))).text(), "");
}

}  // namespace
}  // namespace ferry::simulation
