#include <set>

#include <gmock/gmock.h>

#include "base/log.hpp"
#include "tests/simulation/checker/checker.hpp"
#include "tests/simulation/scenario/run.hpp"

namespace ferry::simulation {
namespace {

// Sanitizers make a run several times slower, so their build takes only the first of each block.
constexpr std::uint64_t blocks = 12;
constexpr std::uint64_t block_size = 25;
constexpr std::uint64_t cluster_seeds = 100;
constexpr std::uint64_t seeds_run_in_a_block = can_plant_bugs ? 2 : block_size;

history quietly(const plan& chosen) {
    log::set_level(log::level::error);
    return simulate(chosen);
}

class fixed_seeds : public testing::TestWithParam<std::uint64_t> {};

TEST_P(fixed_seeds, show_no_anomaly) {
    history all;
    for (std::uint64_t seed = GetParam(); seed < GetParam() + seeds_run_in_a_block; ++seed) {
        const history events = quietly(plan_for(seed));
        EXPECT_EQ(judge(events).text(), "") << "See scripts/simulate --trace " << seed;
        all.insert(all.end(), events.begin(), events.end());
    }
    for (const event_kind kind : {event_kind::end, event_kind::poll, event_kind::commit, event_kind::fault}) {
        EXPECT_GT(count_of(all, kind), 0);
    }
    EXPECT_GT(count_of(all, event_kind::end, "", call_outcome::failed), 0);
}

INSTANTIATE_TEST_SUITE_P(simulation, fixed_seeds,
                         testing::Range<std::uint64_t>(1, blocks* block_size, block_size),
                         [](const auto& first) { return fmt::format("from_{}", first.param); });

TEST(simulation, the_fixed_seeds_plan_everything_that_a_seed_can_pick) {
    std::set<topology> shapes;
    std::set<trait> traits;
    std::set<upheaval> changes;
    std::set<episode> episodes;
    std::set<fault_kind> faults;
    for (std::uint64_t seed = 1; seed <= blocks * block_size; ++seed) {
        const plan chosen = plan_for(seed);
        shapes.insert(chosen.shape);
        traits.insert(chosen.traits.begin(), chosen.traits.end());
        changes.insert(chosen.change);
        episodes.insert(chosen.episodes.begin(), chosen.episodes.end());
        faults.insert(chosen.faults.begin(), chosen.faults.end());
    }
    EXPECT_EQ(shapes.size(), std::to_underlying(topology::mesh) + 1);
    EXPECT_EQ(traits.size(), std::to_underlying(trait::stragglers) + 1);
    EXPECT_EQ(changes.size(), std::to_underlying(upheaval::target_rebuilt) + 1);
    EXPECT_EQ(episodes.size(), std::to_underlying(episode::forced) + 1);
    EXPECT_EQ(faults.size(), std::to_underlying(fault_kind::more_lanes) + 1);
}

class fixed_cluster_seeds : public testing::TestWithParam<std::uint64_t> {};

TEST_P(fixed_cluster_seeds, show_no_anomaly) {
    int batches_compared = 0;
    for (std::uint64_t seed = GetParam(); seed < GetParam() + seeds_run_in_a_block; ++seed) {
        const history events = quietly(cluster_plan_for(seed));
        EXPECT_EQ(judge(events).text(), "") << "See scripts/simulate --cluster --trace " << seed;
        batches_compared += count_of(events, event_kind::replica);
    }
    EXPECT_GT(batches_compared, 0);
}

INSTANTIATE_TEST_SUITE_P(simulation, fixed_cluster_seeds,
                         testing::Range<std::uint64_t>(1, cluster_seeds, block_size),
                         [](const auto& first) { return fmt::format("from_{}", first.param); });

TEST(simulation, the_fixed_cluster_seeds_plan_every_size_and_every_fault_of_a_cluster) {
    std::set<std::tuple<int, int, int, bool>> clusters;
    std::set<fault_kind> faults;
    for (std::uint64_t seed = 1; seed <= cluster_seeds; ++seed) {
        const plan chosen = cluster_plan_for(seed);
        clusters.emplace(chosen.cluster.nodes, chosen.cluster.voters, chosen.cluster.controllers_only,
                         chosen.cluster.syncs);
        faults.insert(chosen.faults.begin(), chosen.faults.end());
    }
    EXPECT_EQ(clusters.size(), 8);
    EXPECT_EQ(std::distance(faults.find(fault_kind::split), faults.end()), 5);
}

TEST(simulation, a_cluster_seed_replays_exactly) {
    EXPECT_EQ(digest_of(text_of(quietly(cluster_plan_for(1)))),
              digest_of(text_of(quietly(cluster_plan_for(1)))));
}

TEST(simulation, a_seed_replays_exactly_and_its_history_reads_back) {
    const history first = quietly(plan_for(1));
    const std::string text = text_of(first);

    EXPECT_EQ(digest_of(text_of(quietly(plan_for(1)))), digest_of(text));
    EXPECT_TRUE(parse_history(text) == first);
}

}  // namespace
}  // namespace ferry::simulation
