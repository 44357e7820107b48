#include <random>

#include "broker/groups/consumer/heartbeat_rules.hpp"
#include "tests/unit/broker/coordinators/group_scenario.hpp"

namespace ferry::broker {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

struct consumer_client {
    std::string id;
    std::optional<std::string> instance_id;
    std::vector<std::string> topics{"orders"};
    std::optional<std::string> pattern;
    std::int32_t epoch = joining_epoch;
    partition_set owned;
};

class consumer_protocol : public group_scenario {
protected:
    // The client reports what it owns, and then takes on what it is told.
    error_code beat(consumer_client& client) {
        const consumer_group::request request{
            .group_id = "g",
            .member_id = client.id,
            .member_epoch = client.epoch,
            .instance_id = client.instance_id,
            .rebalance_timeout_ms = 20'000,
            .subscribed_topic_names = client.topics,
            .subscribed_topic_regex = client.pattern,
            .topic_partitions = by_topic<wire::consumer_group_heartbeat::request_topic>(client.owned)};
        const auto answer = step([&](group_step& now) { return table.consumer_heartbeat(request, {}, now); });
        client.epoch = answer ? std::max(answer->member_epoch, joining_epoch) : joining_epoch;
        client.owned = answer && answer->assignment ? partitions_of(answer->assignment->topic_partitions)
                                                    : partition_set{};
        return code_of(answer);
    }

    void leave(consumer_client& client, std::int32_t epoch = leaving_epoch) {
        client.epoch = epoch;
        beat(client);
    }

    // As beat, but the client never hears the answer.
    error_code lost_beat(consumer_client client) { return beat(client); }

    void settle() {
        for (int round = 0; round < 3; ++round) {
            beat(ann);
            beat(bob);
        }
    }

    static offset_caller caller(const consumer_client& client, std::int32_t epoch) {
        return {.member_id = client.id, .generation = epoch, .knows_member_epochs = true};
    }

    consumer_client ann{"ann"};
    consumer_client bob{"bob"};
};

TEST_F(consumer_protocol, a_partition_moves_only_after_its_owner_has_let_go) {
    beat(ann);
    EXPECT_THAT(ann.owned, SizeIs(4));
    beat(bob);
    beat(ann);
    EXPECT_THAT(ann.owned, SizeIs(2));
    beat(bob);
    EXPECT_THAT(bob.owned, IsEmpty());
    EXPECT_EQ(state(), "Reconciling");

    beat(ann);
    beat(bob);
    EXPECT_THAT(bob.owned, SizeIs(2));
    EXPECT_EQ(state(), "Stable");
}

TEST_F(consumer_protocol, a_member_that_does_not_let_go_in_time_is_removed) {
    beat(ann);
    beat(bob);
    for (int round = 0; round < 4; ++round) {
        EXPECT_EQ(lost_beat(ann), error_code::none);
        wait(5s);
    }
    beat(bob);
    EXPECT_THAT(bob.owned, SizeIs(4));
    EXPECT_EQ(beat(ann), error_code::unknown_member_id);
}

TEST_F(consumer_protocol, a_member_that_missed_one_epoch_goes_on_but_not_one_that_claims_another) {
    settle();
    leave(bob);
    lost_beat(ann);
    EXPECT_EQ(beat(ann), error_code::none);
    EXPECT_THAT(ann.owned, SizeIs(4));
    ++ann.epoch;
    EXPECT_EQ(beat(ann), error_code::fenced_member_epoch);
}

TEST_F(consumer_protocol, follows_topics_that_grow_appear_and_go) {
    ann.pattern = "pay.*";
    beat(ann);
    add_topic("orders", 1, 6);
    add_topic("payments", 2, 1);
    add_topic("repay", 3, 1);
    beat(ann);
    EXPECT_THAT(ann.owned, SizeIs(7));

    const std::int32_t epoch = ann.epoch;
    add_topic("unrelated", 4, 1);
    reload();
    beat(ann);
    EXPECT_EQ(ann.epoch, epoch);

    cluster.topics.erase("orders");
    add_topic("unrelated", 4, 2);
    beat(ann);
    EXPECT_THAT(ann.owned, SizeIs(1));
}

TEST_F(consumer_protocol, a_static_members_partitions_wait_for_its_return) {
    bob.instance_id = "bob";
    settle();
    const partition_set before = bob.owned;
    consumer_client again{"bob-2", "bob"};
    EXPECT_EQ(beat(again), error_code::unreleased_instance_id);

    leave(bob, away_epoch);
    beat(ann);
    EXPECT_THAT(ann.owned, SizeIs(2));
    beat(again);
    EXPECT_EQ(again.owned, before);
    EXPECT_EQ(again.epoch, ann.epoch);

    reload();
    bob.epoch = again.epoch;
    EXPECT_EQ(beat(bob), error_code::fenced_instance_id);
}

TEST_F(consumer_protocol, an_older_epoch_commits_only_for_partitions_held_since) {
    beat(ann);
    const std::int32_t first_epoch = ann.epoch;
    settle();
    const topic_partition kept{"orders", ann.owned.begin()->index};
    const topic_partition lost{"orders", bob.owned.begin()->index};
    reload();
    EXPECT_EQ(commit(1, caller(ann, first_epoch), -1, kept), error_code::none);
    EXPECT_EQ(commit(1, caller(ann, first_epoch), -1, lost), error_code::stale_member_epoch);
    EXPECT_EQ(commit(1, caller(ann, ann.epoch + 1), -1, kept), error_code::stale_member_epoch);
    EXPECT_EQ(commit(1), error_code::unknown_member_id);
}

TEST_F(consumer_protocol, no_partition_ever_has_two_owners_and_the_group_always_comes_to_rest) {
    std::mt19937 dice{7};
    add_topic("payments", 2, 7);
    std::vector<consumer_client> clients{{"a"}, {"b"}, {"c"}, {"d"}, {"e"}};
    const auto owned_in_all = [&] {
        std::multiset<partition_id> all;
        for (const consumer_client& client : clients) {
            all.insert(client.owned.begin(), client.owned.end());
        }
        return all;
    };
    for (int turn = 0; turn < 2000; ++turn) {
        consumer_client& client = clients[dice() % clients.size()];
        switch (dice() % 12) {
            case 0: leave(client); break;
            case 1: lost_beat(client); break;
            case 2: client.topics = {dice() % 2 == 0 ? "orders" : "payments"}; break;
            case 3: client.topics = {"orders", "payments"}; break;
            case 4:
                compact();
                reload();
                break;
            default: beat(client);
        }
        const std::multiset<partition_id> all = owned_in_all();
        ASSERT_EQ(std::ranges::adjacent_find(all), all.end()) << "turn " << turn;
    }
    clients.front().topics = {"orders", "payments"};
    for (std::size_t turn = 0; turn < 5 * clients.size(); ++turn) {
        beat(clients[turn % clients.size()]);
    }
    EXPECT_EQ(state(), "Stable");
    EXPECT_THAT(owned_in_all(), SizeIs(11));
}

}  // namespace
}  // namespace ferry::broker
