#include <gmock/gmock.h>

#include "base/log.hpp"
#include "tests/simulation/checker/checker.hpp"
#include "tests/simulation/scenario/run.hpp"

namespace ferry::simulation {
namespace {

// Each bug is tried on the first seeds of one plan, which has what the bug needs and little else.
struct planting {
    const char* name;
    bug planted;
    const char* anomaly;
    std::vector<fault_kind> faults = {fault_kind::slow_link};
    std::vector<episode> episodes;
    std::vector<trait> traits;
    topology shape = topology::standby;
    weakness flaw = weakness::none;
    duration fault_time = 10s;
    duration commit_interval = episodes.empty() ? 20ms : 500ms;
    cluster_shape cluster;
};

planting in_a_cluster(planting trial, bool syncs = true) {
    trial.shape = topology::alone;
    trial.fault_time = 60s;
    trial.cluster = {.nodes = 3, .voters = 3, .syncs = syncs};
    return trial;
}

std::vector<planting> plantings() {
    using enum fault_kind;
    std::vector<planting> all{
        {.name = "no_sync", .anomaly = "lost-write", .faults = {power_cut}, .flaw = weakness::no_sync},
        {.name = "at_least_once",
         .anomaly = "doubled",
         .faults = {kill},
         .flaw = weakness::at_least_once,
         .fault_time = 30s,
         .commit_interval = 500ms},
    };
    if (!can_plant_bugs) {
        return all;
    }
    all.insert(
        all.end(),
        {
            {"forget_producers", bug::forget_producers, "duplicate", {lost_reply}},
            {"serve_past_stable_offset", bug::serve_past_stable_offset, "early-read"},
            {"omit_marker", bug::omit_marker, "stuck"},
            {"drop_aborted_list", bug::drop_aborted_list, "aborted-read"},
            in_a_cluster({"ack_before_replication", bug::ack_before_replication, "lost-write", {split}}),
            in_a_cluster({"forget_producers_on_election",
                          bug::forget_producers_on_election,
                          "duplicate",
                          {split, election}}),
            in_a_cluster(
                {"truncate_to_watermark", bug::truncate_to_watermark, "lost-write", {split, kill, kill}}),
            in_a_cluster(
                {"trust_short_replica", bug::trust_short_replica, "lost-write", {power_cut, election}},
                false),
            {"save_progress_early", bug::save_progress_early, "lost", {reset}},
            {.name = "resend_as_new_batch",
             .planted = bug::resend_as_new_batch,
             .anomaly = "doubled",
             .faults = {lost_reply},
             .fault_time = 60s},
            {"swap_batches", bug::swap_batches, "reordered"},
            {"drop_headers", bug::drop_headers, "altered", {kill}},
            {"read_uncommitted", bug::read_uncommitted, "aborted-visible"},
            {"translate_one_late", bug::translate_one_late, "translation-skips"},
            {"translate_one_early", bug::translate_one_early, "translation-rereads"},
            {"publish_offsets_first", bug::publish_offsets_first, "offset-ahead-of-data", {refusal}},
            {.name = "skip_fence",
             .planted = bug::skip_fence,
             .anomaly = "two-writers",
             .faults = {reset},
             .episodes = {episode::planned},
             .commit_interval = 20ms},
            {.name = "skip_drain",
             .planted = bug::skip_drain,
             .anomaly = "left-behind",
             .episodes = {episode::planned},
             .commit_interval = 3s},
            {"skip_output_gate",
             bug::skip_output_gate,
             "torn-at-failover",
             {refusal},
             {episode::forced},
             {trait::writing_group}},
            {.name = "ignore_origin",
             .planted = bug::ignore_origin,
             .anomaly = "loop",
             .shape = topology::active_active},
            {"reset_in_silence", bug::reset_in_silence, "silent-gap", {retention, kill}},
            {"sync_moved_group", bug::sync_moved_group, "group-rewound"},
            {"freeze_lag", bug::freeze_lag, "lag-that-lies"},
        });
    return all;
}

plan plan_with(const planting& trial, std::uint64_t seed) {
    return {.seed = seed,
            .shape = trial.shape,
            .cluster = trial.cluster,
            .keeps_names = trial.shape == topology::active_active,
            .partitions = std::max(trial.cluster.nodes, 2),
            .lanes = 2,
            .instances = trial.shape == topology::alone ? 0 : 1,
            .commit_interval = trial.commit_interval,
            .request_timeout = 2s,
            .wan_delay = 20ms,
            .segment_bytes = 65536,
            .traits = trial.traits,
            .episodes = trial.episodes,
            .ends_at_home = false,
            .faults = trial.faults,
            .fault_time = trial.fault_time,
            .flaw = trial.flaw,
            .planted = trial.planted};
}

class a_planted_bug : public testing::TestWithParam<planting> {};

TEST_P(a_planted_bug, is_caught_within_20_seeds) {
    log::set_level(log::level::error);
    for (std::uint64_t seed = 1; seed <= 20; ++seed) {
        plan chosen = plan_with(GetParam(), seed);
        if (judge(simulate(chosen)).anomalies.contains(GetParam().anomaly)) {
            fmt::print("caught by seed {}\n", seed);
            chosen.flaw = weakness::none;
            chosen.planted = bug::none;
            EXPECT_EQ(judge(simulate(chosen)).text(), "") << "the same seed without the bug";
            return;
        }
    }
    FAIL() << "no seed shows " << GetParam().anomaly;
}

INSTANTIATE_TEST_SUITE_P(simulation, a_planted_bug, testing::ValuesIn(plantings()),
                         [](const auto& each) { return std::string{each.param.name}; });

}  // namespace
}  // namespace ferry::simulation
