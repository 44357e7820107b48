#include <set>

#include <gmock/gmock.h>

#include "broker/metadata/metadata_rules.hpp"
#include "broker/metadata/placement.hpp"

namespace ferry::broker {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Four brokers in two racks, and one partition on the first three that needs two in sync.
class replica_rules : public testing::Test {
protected:
    replica_rules() {
        for (std::int32_t id = 0; id < 4; ++id) {
            start(id, false);
        }
        carry_out(topic_creation{
            {.name = "orders", .assignments = {{0, 1, 2}}, .configs = {{"min.insync.replicas", "2"}}},
            kafka::uuid{{7}}});
        carry_out(partition_review{});
    }

    void carry_out(const metadata_command& command) {
        const metadata_step step = plan(image, configs, command).value();
        image_change change;
        for (const metadata_record& record : step) {
            apply_record(image, record, change);
        }
    }

    void start(std::int32_t id, bool may_be_short) {
        carry_out(
            broker_registration{{.id = id, .rack = id < 2 ? "a" : "b", .epoch = ++last_epoch}, may_be_short});
    }

    void fence(const node_list& ids) {
        for (const std::int32_t id : ids) {
            carry_out(broker_fencing{id, image.brokers.at(id).epoch});
        }
    }

    in_sync_proposals proposal_of(const node_list& members) {
        in_sync_proposal wanted{key, state().version};
        for (const std::int32_t id : members) {
            wanted.members[id] = image.brokers.at(id).epoch;
        }
        return {{wanted}};
    }

    const partition_info& state() { return *image.find_partition("orders", 0); }

    cluster_image image;
    configuration configs{image, 0, {}};
    partition_key key{kafka::uuid{{7}}, 0};
    std::int64_t last_epoch = 0;
};

TEST_F(replica_rules, a_fenced_leader_is_replaced_in_a_new_epoch) {
    fence({0});
    EXPECT_EQ(state().leader, 1);
    EXPECT_EQ(state().leader_epoch, 1);
    EXPECT_THAT(state().in_sync, ElementsAre(1, 2));
}

TEST_F(replica_rules, a_replica_that_fell_behind_leads_only_by_an_unclean_election) {
    fence({2, 1, 0});
    start(2, false);
    EXPECT_EQ(state().leader, -1);
    carry_out(leader_election{{"orders", 0}, true});
    EXPECT_EQ(state().leader, 2);
}

TEST_F(replica_rules, the_last_leader_does_not_lead_again_if_it_may_be_short) {
    fence({2, 1, 0});
    start(0, true);
    EXPECT_EQ(state().leader, -1);
    start(1, false);
    EXPECT_EQ(state().leader, 1);
}

TEST_F(replica_rules, when_all_may_be_short_the_longest_leads_once_all_have_told) {
    fence({2, 1, 0});
    partition_review review;
    for (const std::int32_t id : {0, 1, 2}) {
        start(id, true);
    }
    for (const auto& [id, end] : {std::pair{0, 5}, {1, 9}, {2, 7}}) {
        EXPECT_EQ(state().leader, -1);
        review.reports[id] = {image.brokers.at(id).epoch, {{key, state().leader_epoch, epoch_end{0, end}}}};
        carry_out(review);
    }
    EXPECT_EQ(state().leader, 1);
}

TEST_F(replica_rules, a_fetch_from_before_a_restart_does_not_bring_a_replica_in_sync) {
    fence({2});
    const in_sync_proposals stale = proposal_of({0, 1, 2});
    start(2, true);
    carry_out(stale);
    EXPECT_THAT(state().in_sync, ElementsAre(0, 1));
    carry_out(proposal_of({0, 1, 2}));
    EXPECT_THAT(state().in_sync, ElementsAre(0, 1, 2));
}

TEST_F(replica_rules, a_move_drops_the_old_replica_only_when_the_new_one_is_in_sync) {
    carry_out(reassignment{{"orders", 0}, node_list{3, 1, 2}});
    EXPECT_THAT(state().replicas, ElementsAre(3, 1, 2, 0));
    carry_out(proposal_of({0, 1, 2, 3}));
    EXPECT_THAT(state().replicas, ElementsAre(3, 1, 2));
    EXPECT_EQ(state().leader, 3);
    EXPECT_THAT(state().adding, IsEmpty());
}

TEST_F(replica_rules, replicas_span_the_racks_and_every_broker_leads_as_many) {
    std::multiset<std::int32_t> leaders;
    const replica_lists placed = place_replicas(image, 12, 2).value();
    for (const node_list& replicas : placed) {
        EXPECT_NE(image.brokers.at(replicas[0]).rack, image.brokers.at(replicas[1]).rack);
        leaders.insert(replicas[0]);
    }
    for (const auto& [id, broker] : image.brokers) {
        EXPECT_EQ(leaders.count(id), 3);
    }
}

TEST_F(replica_rules, a_snapshot_gives_the_same_image) {
    fence({2, 1});
    cluster_image copy;
    image_change change;
    const metadata_step records = decode_step(encode_step(records_of(image))).value();
    for (const metadata_record& record : records) {
        apply_record(copy, record, change);
    }
    EXPECT_EQ(*copy.find_partition("orders", 0), state());
    EXPECT_EQ(copy.configs, image.configs);
    EXPECT_EQ(copy.find_live_broker(2), nullptr);
}

}  // namespace
}  // namespace ferry::broker
