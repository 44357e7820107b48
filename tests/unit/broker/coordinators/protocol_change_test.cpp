#include "tests/unit/broker/coordinators/group_scenario.hpp"

namespace ferry::broker {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

// One cooperative classic member, which starts with all of "orders", and one KIP-848 member.
class protocol_change : public group_scenario {
protected:
    template <class Response>
    Response last_reply() {
        return std::get<Response>(replies.extract(reply_ticket{}).mapped());
    }

    // `share` counts only while the member leads a classic group.
    void join_and_sync(const classic_assignment& share = {{{"orders", {0, 1, 2, 3}}}}) {
        const classic_subscription wish{.topics = {"orders"}, .owned_partitions = {{"orders", old_owns}}};
        const wire::join_group::request request{
            "g", 10'000, 30'000, old_id, {}, "consumer", {{"sticky", encode_value(1, wish)}}};
        ASSERT_TRUE(step([&](group_step& now) { return table.join({request, 3}, now); }));
        const auto joined = last_reply<wire::join_group::response>();
        old_id = joined.member_id;
        old_generation = joined.generation_id;

        const wire::sync_group::request sync{
            "g", old_generation, old_id, {}, {}, {}, {{old_id, encode_value(1, share)}}};
        ASSERT_TRUE(step([&](group_step& now) { return table.sync(sync, {}, now); }));
        const auto topics =
            read_consumer_protocol<classic_assignment>(last_reply<wire::sync_group::response>().assignment)
                ->assigned_partitions;
        old_owns = topics.empty() ? std::vector<std::int32_t>{} : topics.front().partitions;
    }

    error_code old_heartbeat() {
        return step(
            [&](group_step& now) { return code_of(table.heartbeat({"g", old_generation, old_id}, now)); });
    }

    error_code new_heartbeat() {
        const consumer_group::request request{
            .group_id = "g",
            .member_id = "new",
            .member_epoch = new_epoch,
            .rebalance_timeout_ms = 30'000,
            .subscribed_topic_names = {{"orders"}},
            .topic_partitions = by_topic<wire::consumer_group_heartbeat::request_topic>(new_owns)};
        const auto answer = step([&](group_step& now) { return table.consumer_heartbeat(request, {}, now); });
        if (answer) {
            new_epoch = answer->member_epoch;
            new_owns = partitions_of(answer->assignment->topic_partitions);
        }
        return code_of(answer);
    }

    std::string old_id;
    std::int32_t old_generation = -1;
    std::vector<std::int32_t> old_owns;
    std::int32_t new_epoch = 0;
    partition_set new_owns;
};

TEST_F(protocol_change, a_classic_member_hands_over_only_what_it_must_and_only_once_it_has_let_go) {
    join_and_sync();
    new_heartbeat();
    compact();
    reload();
    EXPECT_EQ(old_heartbeat(), error_code::rebalance_in_progress);
    EXPECT_EQ(commit(5, {old_id, {}, old_generation}), error_code::none);

    join_and_sync();
    EXPECT_THAT(old_owns, ElementsAre(0, 1));
    new_heartbeat();
    EXPECT_THAT(new_owns, IsEmpty());

    join_and_sync();
    new_heartbeat();
    EXPECT_THAT(new_owns, SizeIs(2));
    EXPECT_EQ(old_heartbeat(), error_code::none);
    EXPECT_EQ(state(), "Stable");
}

TEST_F(protocol_change, a_classic_newcomer_is_called_back_when_its_partitions_are_free) {
    new_heartbeat();
    join_and_sync();
    EXPECT_THAT(old_owns, IsEmpty());
    new_heartbeat();
    EXPECT_EQ(old_heartbeat(), error_code::none);
    new_heartbeat();
    EXPECT_EQ(old_heartbeat(), error_code::rebalance_in_progress);
    join_and_sync();
    EXPECT_THAT(old_owns, SizeIs(2));
}

TEST_F(protocol_change, a_classic_member_that_does_not_join_again_is_removed) {
    join_and_sync();
    new_heartbeat();
    for (int beat = 0; beat < 6; ++beat) {
        EXPECT_EQ(old_heartbeat(), error_code::rebalance_in_progress);
        wait(5s);
    }
    new_heartbeat();
    EXPECT_THAT(new_owns, SizeIs(4));
}

TEST_F(protocol_change, members_with_an_assignor_of_their_own_are_left_alone) {
    join_and_sync({.user_data = shared_bytes::copy_of("tasks")});
    EXPECT_EQ(new_heartbeat(), error_code::group_id_not_found);
    EXPECT_EQ(old_heartbeat(), error_code::none);
}

TEST_F(protocol_change, an_empty_group_becomes_classic_again_and_keeps_its_offsets) {
    commit(5);
    new_heartbeat();
    wait(45s);
    join_and_sync();
    compact();
    reload();
    EXPECT_NE(table.find("g")->classic(), nullptr);
    EXPECT_EQ(committed(), 5);
}

}  // namespace
}  // namespace ferry::broker
