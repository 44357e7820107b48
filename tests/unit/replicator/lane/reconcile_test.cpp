#include "replicator/lane/history/reconcile.hpp"

#include <gmock/gmock.h>

namespace ferry::replicator {
namespace {

using checkpoint::cause;
using testing::ElementsAre;
using testing::HasSubstr;

// A partition that is copied up to 1000, in leader epoch 0 and from 800 on in epoch 1.
class reconcile_test : public testing::Test {
protected:
    verdict judge() const { return reconcile(known, source, target, {flow, {}, 4}); }

    static std::vector<cause> causes(const verdict& made) {
        std::vector<cause> all;
        all.reserve(made.incidents.size());
        for (const checkpoint::incident& event : made.incidents) {
            all.push_back(event.why);
        }
        return all;
    }

    flow_settings flow{.name = "east-to-west", .source = {.alias = "east"}, .target = {.alias = "west"}};
    checkpoint::partition_record known{
        .source = {"orders", 3},
        .source_cluster_id = "e",
        .source_topic_id = {{1}},
        .target_topic = "east.orders",
        .target_topic_id = {{2}},
        .position = {1000},
        .source_epochs = {{0, {0}}, {1, {800}}},
        .target_end = {1100},
        .target_epoch = 0,
    };
    source_facts source{"e", {{1}}, {10}, {5000}, {1, 5000}};
    target_facts target{"east.orders", {{2}}, 0, {0}, {1101}};
};

TEST_F(reconcile_test, an_undisturbed_partition_needs_no_entry) {
    EXPECT_EQ(judge().record, known);
    EXPECT_THAT(causes(judge()), ElementsAre());
    EXPECT_EQ(suspected_cut(known, target, {}), std::nullopt);
}

TEST_F(reconcile_test, retention_is_counted_to_the_offset) {
    source.log_start = {1850};
    const verdict made = judge();
    EXPECT_EQ(made.record.position.value, 1850);
    EXPECT_FALSE(made.record.held);
    EXPECT_EQ(made.incidents.at(0).lost_records, 850);
    EXPECT_THAT(made.incidents[0].explanation, HasSubstr("Offsets 1000..1849 were deleted on east"));
}

TEST_F(reconcile_test, one_resume_is_enough_although_retention_went_on_during_the_halt) {
    flow.on_gap = gap_policy::halt;
    source.log_start = {1850};
    known = judge().record;
    EXPECT_EQ(known.held->control_end, 4);
    EXPECT_THAT(known.held->explanation,
                HasSubstr("`ferry resume east-to-west --topic orders` to go on from 1850"));

    source.log_start = {1900};
    EXPECT_FALSE(judge().record.held);
    EXPECT_EQ(judge().incidents.at(0).lost_records, 50);
}

TEST_F(reconcile_test, a_recreated_source_that_has_outgrown_the_position_starts_over) {
    source.topic_id = {{9}};
    source.last_epoch_end = {0, 20};
    const verdict made = judge();
    EXPECT_THAT(causes(made), ElementsAre(cause::source_recreated));
    EXPECT_EQ(made.record.position.value, 10);
    EXPECT_EQ(made.record.history, 1);
    EXPECT_EQ(made.record.target_end.value, 1100);
}

TEST_F(reconcile_test, an_upgrade_that_brings_topic_ids_is_no_new_topic) {
    known.source_topic_id = known.target_topic_id = {};
    EXPECT_THAT(causes(judge()), ElementsAre());
    EXPECT_EQ(judge().record.position.value, 1000);
}

TEST_F(reconcile_test, without_topic_ids_a_topic_that_was_seen_deleted_is_a_new_one) {
    known.source_topic_id = source.topic_id = {};
    known.source_deleted = true;
    EXPECT_THAT(causes(judge()), ElementsAre(cause::source_recreated));
}

TEST_F(reconcile_test, a_recreated_target_is_filled_again) {
    target.topic_id = {{9}};
    target.log_end = {0};
    EXPECT_EQ(suspected_cut(known, target, {}), std::nullopt);
    const verdict made = judge();
    EXPECT_THAT(causes(made), ElementsAre(cause::target_recreated));
    EXPECT_EQ(made.record.position.value, 10);
    EXPECT_EQ(made.record.target_end.value, 0);
}

TEST_F(reconcile_test, a_fork_is_found_although_the_log_has_grown_back) {
    source.last_epoch_end = {1, 900};
    const verdict made = judge();
    EXPECT_THAT(causes(made), ElementsAre(cause::source_truncated));
    EXPECT_EQ(made.record.position.value, 900);
    EXPECT_THAT(made.incidents[0].explanation, HasSubstr("900..999"));
}

TEST_F(reconcile_test, a_leader_that_never_had_the_last_epoch_forks_where_that_epoch_began) {
    source.last_epoch_end = {0, 1200};
    const verdict made = judge();
    EXPECT_EQ(made.record.position.value, 800);
    EXPECT_EQ(made.record.source_epochs.size(), 1);
}

TEST_F(reconcile_test, a_new_leaders_low_watermark_is_no_fork) {
    source.high_watermark = {990};
    source.last_epoch_end = {1, 1000};
    EXPECT_THAT(causes(judge()), ElementsAre());
}

TEST_F(reconcile_test, a_shorter_log_without_epochs_is_read_from_its_start) {
    source.high_watermark = {990};
    source.last_epoch_end = {};
    EXPECT_EQ(judge().record.position.value, 10);
}

TEST_F(reconcile_test, a_fork_that_retention_has_passed_is_both) {
    source.last_epoch_end = {1, 900};
    source.log_start = {950};
    EXPECT_THAT(causes(judge()), ElementsAre(cause::source_truncated, cause::retention));
    EXPECT_EQ(judge().record.position.value, 950);
}

TEST_F(reconcile_test, a_cut_target_is_suspected_by_its_end_its_epoch_or_a_write) {
    EXPECT_EQ(suspected_cut(known, target, checkpoint::target_offset{700})->value, 700);
    target.checked_epoch_end = {0, 600};
    EXPECT_EQ(suspected_cut(known, target, {})->value, 600);
    target.log_end = {500};
    EXPECT_EQ(suspected_cut(known, target, {})->value, 500);
}

TEST_F(reconcile_test, what_a_cut_target_lost_is_copied_again) {
    target.cut = {{600}, {550}};
    const verdict made = judge();
    EXPECT_THAT(causes(made), ElementsAre(cause::target_truncated));
    EXPECT_EQ(made.record.position.value, 550);
    EXPECT_EQ(made.record.target_end.value, 600);
}

TEST_F(reconcile_test, foreign_records_halt_only_a_copy_from_the_start) {
    const circumstances around{flow};
    EXPECT_EQ(adopt(known.source, std::nullopt, source, target, around).record.held->why,
              cause::target_not_empty);
    EXPECT_FALSE(adopt(known.source, checkpoint::source_offset{70}, source, target, around).record.held);
}

TEST_F(reconcile_test, a_groups_offset_that_retention_has_passed_is_a_gap) {
    const verdict made = adopt(known.source, checkpoint::source_offset{4}, source, target, {flow});
    EXPECT_EQ(made.incidents.at(0).lost_records, 6);
}

}  // namespace
}  // namespace ferry::replicator
