#include "replicator/groups/sync_rules.hpp"

#include <gtest/gtest.h>

#include "replicator/groups/output_gate.hpp"
#include "replicator/groups/translator.hpp"

namespace ferry::replicator {
namespace {

const kafka::topic_partition orders{"orders", 0};

kafka::by_partition<checkpoint::synced_offset> synced(std::int64_t target, std::int64_t replaces = -1) {
    return {{orders, {.target = {target}, .replaces = {replaces}}}};
}

kafka::group_offsets committed(std::int64_t offset) {
    return {{orders, {offset}}};
}

TEST(sync_rules, an_offset_is_journaled_with_the_one_that_it_replaces) {
    const sync_step step = decide_sync({{synced(10)}, synced(20), committed(10)});
    EXPECT_EQ(step.journal.offsets, synced(20, 10));
    EXPECT_EQ(step.commit, committed(20));
}

TEST(sync_rules, a_crash_between_the_journal_and_the_commit_is_no_move) {
    const sync_step step = decide_sync({{synced(20, 10)}, synced(30), committed(10)});
    EXPECT_FALSE(step.journal.moved);
    EXPECT_EQ(step.commit, committed(30));
}

TEST(sync_rules, a_commit_of_its_own_that_arrives_late_is_no_move) {
    const sync_step repeated = decide_sync({{synced(20, 10)}, synced(20), committed(10)});
    const sync_step later = decide_sync({repeated.journal, synced(30), committed(20)});
    const sync_step settled = decide_sync({later.journal, synced(30), committed(30)});

    const sync_step step = decide_sync({settled.journal, synced(30), committed(20)});

    EXPECT_FALSE(step.journal.moved);
    EXPECT_EQ(step.commit, committed(30));
    EXPECT_TRUE(decide_sync({settled.journal, synced(30), committed(10)}).journal.moved);
}

TEST(sync_rules, a_reset_on_the_source_is_followed_backwards) {
    EXPECT_EQ(decide_sync({{synced(20)}, synced(3), committed(20)}).commit, committed(3));
}

TEST(sync_rules, an_offset_that_is_not_ferrys_is_never_overwritten) {
    for (const checkpoint::synced_group& journaled : {checkpoint::synced_group{}, {synced(20)}}) {
        const sync_step step = decide_sync({journaled, synced(30), committed(25)});
        EXPECT_TRUE(step.journal.moved);
        EXPECT_TRUE(step.commit.empty());
    }
}

TEST(sync_rules, a_group_stays_moved_until_an_operator_says_otherwise) {
    sync_case group{{synced(20), true}, synced(30), committed(20)};
    EXPECT_TRUE(decide_sync(group).commit.empty());
    group.overwrite = true;
    EXPECT_FALSE(decide_sync(group).journal.moved);
    EXPECT_EQ(decide_sync(group).commit, committed(30));
}

TEST(sync_rules, an_unchanged_offset_is_committed_only_if_it_expired_or_is_due) {
    EXPECT_TRUE(decide_sync({{synced(20)}, synced(20), committed(20)}).commit.empty());
    EXPECT_EQ(decide_sync({{synced(20)}, synced(20), {}}).commit, committed(20));
    EXPECT_EQ(decide_sync({{synced(20)}, synced(20), committed(20), true}).commit, committed(20));
}

TEST(sync_rules, a_group_that_left_the_source_is_remembered_while_the_target_has_it) {
    EXPECT_EQ(decide_sync({{synced(20)}, {}, committed(20)}).journal.offsets, synced(20));
    EXPECT_EQ(decide_sync({{synced(20)}, {}, {}}).journal, checkpoint::synced_group{});
}

TEST(sync_rules, kafka_streams_is_recognised_by_its_commits_metadata) {
    const group_selector selector{flow_settings{.writing_groups = {"etl-.*"}}};
    EXPECT_TRUE(selector.writes_output("app", {}, {{orders, {5, "AgAAAZPf1S8A"}}}));
    EXPECT_TRUE(selector.writes_output("etl-1", {}, committed(5)));
    EXPECT_FALSE(selector.writes_output("app", {}, {{orders, {5, "a host's name"}}}));
}

TEST(output_gate, an_offset_waits_for_ends_that_were_read_after_it) {
    output_gate gate;
    const auto copied_to = [&](std::int64_t position) {
        gate.advance([=](const kafka::topic_partition&, std::int64_t end) { return position >= end; });
    };
    EXPECT_EQ(gate.pass("app", {committed(5)}), nullptr);
    gate.set_ends({{{"output", 0}, 100}});
    copied_to(99);
    EXPECT_EQ(gate.pass("app", {committed(8)}), nullptr);
    EXPECT_FALSE(gate.needs_ends());

    copied_to(500);
    EXPECT_EQ(gate.pass("app", {committed(8)})->offsets, committed(5));
    ASSERT_TRUE(gate.needs_ends());
    gate.set_ends({{{"output", 0}, 160}});
    copied_to(500);
    EXPECT_EQ(gate.pass("app", {committed(8)})->offsets, committed(8));
    EXPECT_FALSE(gate.needs_ends());
}

TEST(two_origins, the_earlier_unread_record_decides_and_the_rest_is_reported) {
    using enum checkpoint::counterpart::kind;
    const translated mixed = combine_origins({record, 40, 38}, {record, 30, 29}, true);
    EXPECT_EQ(mixed.offset, 30);
    EXPECT_EQ(mixed.reread_at_most, 8);

    const translated caught_up = combine_origins({end, 40, 40}, {end, 55, 52}, true);
    EXPECT_EQ(caught_up.offset, 55);
    EXPECT_EQ(caught_up.reread_at_most, 0);
    EXPECT_EQ(combine_origins({end, 40, 40}, {end, 55, 52}, false).offset, 40);
}

}  // namespace
}  // namespace ferry::replicator
