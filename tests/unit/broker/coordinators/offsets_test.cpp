#include "broker/coordination/key_partition.hpp"
#include "tests/unit/broker/coordinators/group_scenario.hpp"

namespace ferry::broker {
namespace {

using group_offsets = group_scenario;

TEST_F(group_offsets, those_of_a_transaction_count_only_once_it_commits) {
    commit(1);
    commit(2, {}, 7);
    reload();
    EXPECT_EQ(committed(), 1);
    EXPECT_TRUE(table.find("g")->offsets.is_pending({"orders", 0}));

    end_transaction(7, false);
    commit(3, {}, 7);
    EXPECT_EQ(committed(), 1);
    end_transaction(7, true);
    EXPECT_EQ(committed(), 3);
    reload();
    EXPECT_EQ(committed(), 3);
    EXPECT_FALSE(table.find("g")->offsets.is_pending({"orders", 0}));
}

TEST_F(group_offsets, the_last_written_wins_whichever_transaction_ends_last) {
    commit(1, {}, 7);
    commit(2, {}, 8);
    end_transaction(8, true);
    end_transaction(7, true);
    EXPECT_EQ(committed(), 2);

    commit(3, {}, 7);
    commit(4);
    end_transaction(7, true);
    EXPECT_EQ(committed(), 4);
    reload();
    EXPECT_EQ(committed(), 4);
}

TEST_F(group_offsets, without_members_each_ages_from_its_own_commit) {
    commit(1, {}, -1, {"orders", 1});
    wait(std::chrono::days{4});
    commit(2);
    wait(std::chrono::days{3});
    sweep();
    reload();
    EXPECT_EQ(committed({"orders", 1}), -1);
    EXPECT_EQ(committed(), 2);
}

TEST_F(group_offsets, one_that_a_transaction_is_replacing_does_not_expire) {
    commit(1);
    commit(2, {}, 7);
    wait(std::chrono::days{8});
    sweep();
    EXPECT_EQ(committed(), 1);
}

TEST_F(group_offsets, a_deleted_group_stays_deleted_when_its_transaction_commits) {
    commit(1);
    commit(2, {}, 7);
    EXPECT_TRUE(step([&](group_step& now) { return table.delete_group("g", now); }));
    end_transaction(7, true);
    EXPECT_EQ(state(), "Dead");
    reload();
    EXPECT_EQ(state(), "Dead");
}

TEST_F(group_offsets, a_topic_made_again_while_the_coordinator_was_down_has_none) {
    commit(5);
    add_topic("orders", 9, 4);
    reload();
    EXPECT_EQ(committed(), -1);
}

TEST_F(group_offsets, a_record_from_a_newer_release_is_an_error_and_not_skipped) {
    const state_record record = offset_record("g", {"orders", 0}, {});
    record.value->writable()[1] = 99;
    EXPECT_THAT(table.replay({}, record.key.view(), record.value->view()).error().message,
                testing::HasSubstr("newer release"));
}

// The expected values are Java's: Math.abs(key.hashCode()) % 50.
TEST(key_partition, is_the_one_that_kafka_picks) {
    EXPECT_EQ(partition_for_key("", 50), 0);
    EXPECT_EQ(partition_for_key("my-group", 50), 12);
    EXPECT_EQ(partition_for_key("polygenelubricants", 50), 0) << "its hash is the smallest integer";
    EXPECT_EQ(partition_for_key("\u00e9\U0001F600", 50), 12);
}

}  // namespace
}  // namespace ferry::broker
