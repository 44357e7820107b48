#include "broker/handlers/coordinators.hpp"

#include <prometheus/text_serializer.h>

#include "base/async/combinators.hpp"
#include "tests/unit/broker/coordinators/fake_node.hpp"

namespace ferry::broker {
namespace {

using kafka::control_type;
using testing::ElementsAre;
using testing::IsEmpty;

class coordinator_scenario : public testing::Test {
protected:
    coordinator_scenario() {
        restart();
        EXPECT_TRUE(run(running->groups().coordinator_of("g")));
        EXPECT_TRUE(run(running->transactions().coordinator_of(id)));
    }

    template <class T>
    T run(task<T> work) {
        return block_on(loop, std::move(work));
    }

    void restart() {
        node.watchers.clear();
        running.emplace(coordinator_context{loop, random, node, configs, node});
    }

    producer_identity open_transaction() {
        const producer_identity producer = *run(transactions().init(id, {10s}));
        const std::vector<topic_partition> both{orders, {std::string{offsets_topic}, 0}};
        EXPECT_TRUE(run(transactions().add(id, producer, both)));
        return producer;
    }

    std::vector<control_type> markers() {
        std::vector<control_type> found;
        for (const fake_node::entry& each : node.logs[orders]) {
            found.push_back(*each.marker);
        }
        return found;
    }

    error_code commit_offset(std::int64_t offset, kafka::producer_stamp writer = {}) {
        return code_of(run(running->groups().decide("g", [&](group_table& table, group_step& step) {
            step.writer = writer;
            return table.commit(
                "g", {}, {{orders, {.offset = offset, .commit_timestamp = to_millis(step.wall)}}}, step);
        })));
    }

    outcome<std::int64_t> fetch_offset() {
        return run(
            running->groups().decide("g", [&](group_table& table, group_step&) -> outcome<std::int64_t> {
                const group* known = table.find("g");
                return known == nullptr || known->offsets.in_force().empty()
                           ? -1
                           : known->offsets.in_force().at(orders).offset;
            }));
    }

    transaction_coordinator& transactions() { return running->transactions(); }

    const std::string id = "payments";
    const topic_partition orders{"orders", 0};
    test::simulated_loop loop;
    test::seeded_random random{1};
    fake_node node{loop};
    configuration configs{node.cluster, 0, {{"group.initial.rebalance.delay.ms", "3000"}}};
    std::optional<coordinators> running;
};

TEST_F(coordinator_scenario, a_commit_reaches_the_partitions_and_the_groups_offsets) {
    const producer_identity producer = open_transaction();
    commit_offset(5, {producer.id, producer.epoch, 0, true});
    EXPECT_EQ(fetch_offset(), -1);
    EXPECT_TRUE(run(transactions().end(id, {producer, true})));
    EXPECT_TRUE(run(transactions().add(id, producer, {}))) << "the next one waits for the markers";
    EXPECT_THAT(markers(), ElementsAre(control_type::commit));
    EXPECT_EQ(fetch_offset(), 5);
}

TEST_F(coordinator_scenario, a_decision_that_was_not_stored_writes_no_marker) {
    const producer_identity producer = open_transaction();
    node.full.emplace(transactions_topic);
    EXPECT_EQ(code_of(run(transactions().end(id, {producer, true}))), error_code::not_coordinator);
    loop.run_for(1s);
    EXPECT_THAT(markers(), IsEmpty());

    node.full.clear();
    EXPECT_TRUE(run(transactions().end(id, {producer, false})));
    loop.run_for(1s);
    EXPECT_THAT(markers(), ElementsAre(control_type::abort));
}

TEST_F(coordinator_scenario, a_marker_is_retried_across_a_restart_and_holds_back_the_next_producer) {
    const producer_identity producer = open_transaction();
    node.full.insert("orders");
    EXPECT_TRUE(run(transactions().end(id, {producer, true})));
    restart();
    EXPECT_EQ(code_of(run(transactions().init(id, {10s}))), error_code::concurrent_transactions);

    node.full.clear();
    loop.run_for(2s);
    EXPECT_THAT(markers(), ElementsAre(control_type::commit));
    EXPECT_TRUE(run(transactions().init(id, {10s})));
}

TEST_F(coordinator_scenario, a_marker_that_a_newer_epoch_has_overtaken_is_not_retried) {
    const producer_identity producer = open_transaction();
    node.full = {"orders", std::string{offsets_topic}};
    node.refusal_code = error_code::invalid_producer_epoch;
    EXPECT_TRUE(run(transactions().end(id, {producer, false})));
    EXPECT_TRUE(run(transactions().init(id, {10s})));
}

TEST_F(coordinator_scenario, a_deleted_topic_needs_no_marker_and_loses_its_offsets) {
    const producer_identity producer = open_transaction();
    commit_offset(5);
    node.announce({.removed_topics = {node.cluster.topics.extract("orders").mapped()}});
    EXPECT_TRUE(run(transactions().end(id, {producer, true})));
    EXPECT_TRUE(run(transactions().init(id, {10s})));
    EXPECT_THAT(markers(), IsEmpty());
    EXPECT_EQ(fetch_offset(), -1);
}

TEST_F(coordinator_scenario, a_transaction_times_out_from_its_start_also_across_a_restart) {
    const producer_identity producer = open_transaction();
    loop.run_for(9s);
    restart();
    loop.run_for(900ms);
    EXPECT_THAT(markers(), IsEmpty());
    loop.run_for(200ms);
    EXPECT_THAT(markers(), ElementsAre(control_type::abort));
    EXPECT_EQ(run(transactions().admit({id, producer.id, producer.epoch, orders})),
              error_code::producer_fenced);
}

TEST_F(coordinator_scenario, a_successor_gets_its_epoch_only_after_the_abort) {
    const producer_identity producer = open_transaction();
    EXPECT_EQ(run(transactions().init(id, {10s})), (producer_identity{producer.id, 2}));
    EXPECT_THAT(markers(), ElementsAre(control_type::abort));
}

TEST_F(coordinator_scenario, an_idle_transactional_id_is_forgotten_after_a_week) {
    EXPECT_TRUE(run(transactions().init(id, {10s})));
    loop.run_for(std::chrono::days{6});
    EXPECT_TRUE(run(transactions().describe(id)));
    loop.run_for(std::chrono::days{2});
    restart();
    EXPECT_EQ(code_of(run(transactions().describe(id))), error_code::transactional_id_not_found);
}

TEST_F(coordinator_scenario, producer_ids_are_never_given_twice) {
    std::set<std::int64_t> ids;
    for (int life = 0; life < 2; ++life, restart()) {
        for (int count = 0; count < 3; ++count) {
            ids.insert(run(transactions().new_producer())->id);
        }
    }
    EXPECT_EQ(ids.size(), 6);
}

TEST_F(coordinator_scenario, an_offset_that_was_not_stored_is_never_served) {
    commit_offset(5);
    node.full.emplace(offsets_topic);
    EXPECT_EQ(commit_offset(6), error_code::not_coordinator);
    EXPECT_EQ(fetch_offset(), 5);
}

TEST_F(coordinator_scenario, a_loading_coordinator_never_says_that_there_is_no_offset) {
    commit_offset(5);
    node.load_time = 7s;
    restart();
    EXPECT_EQ(code_of(fetch_offset()), error_code::coordinator_load_in_progress);
    EXPECT_EQ(fetch_offset(), 5);
}

TEST_F(coordinator_scenario, losing_the_partition_releases_held_members) {
    const wire::join_group::request request{"g", 10'000, 10'000, "", {}, "consumer", {{"range"}}};
    std::optional<outcome<held_reply>> reply;
    task_group waiting{loop};
    const std::string group_id = "g";
    waiting.spawn(detail::store_outcome(
        running->groups().hold(group_id,
                               [&](group_table& table, reply_ticket ticket, group_step& step) {
                                   return table.join({request, 0, {}, ticket}, step);
                               }),
        reply));
    loop.run_for(1s);
    ASSERT_FALSE(reply);

    node.cluster.topics.find(offsets_topic)->second.partitions[0].leader = 1;
    node.announce();
    loop.run_for(1ms);
    EXPECT_EQ(code_of(reply.value()), error_code::not_coordinator);
    EXPECT_EQ(code_of(fetch_offset()), error_code::not_coordinator);
}

TEST_F(coordinator_scenario, lag_is_the_high_watermark_minus_the_offset) {
    commit_offset(58);
    EXPECT_THAT(
        prometheus::TextSerializer{}.Serialize(running->lag_metrics().Collect()),
        testing::HasSubstr(R"(ferry_broker_group_lag_records{group="g",topic="orders",partition="0"} 42)"));
}

}  // namespace
}  // namespace ferry::broker
