#include "tests/unit/broker/storage/node_fixture.hpp"

namespace ferry::broker {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

struct partitions : testing::Test, storage_bench {
    partitions() { create({.name = "orders", .partitions = 2}); }

    partition& orders(std::int32_t index = 0) { return *node->partitions.find("orders", index).value(); }

    task<outcome<std::int64_t>> send(const texts& records, const batch_shape& shape = {},
                                     bool acks_all = true) {
        return await_write(orders().append_from_producer(batch_of(records, shape), acks_all));
    }

    task<std::vector<fetched_partition>> fetch_from(std::int64_t offset,
                                                    fetch_terms terms = {.bytes_max = mib},
                                                    std::int32_t last_fetched_epoch = -1) {
        const std::array positions{fetch_position{{"orders", {}, 0}, offset, mib, -1, last_fetched_epoch},
                                   fetch_position{{"orders", {}, 1}, 0, mib}};
        co_return co_await fetch(loop, node->partitions, positions, terms);
    }

    texts read(isolation level = isolation::read_uncommitted) {
        return records_in(wait(fetch_from(0, {.level = level, .bytes_max = mib}))[0].records.view());
    }

    task<> send_after(duration pause, std::string record) {
        co_await loop.sleep_for(pause);
        co_await send({record});
    }
};

TEST_F(partitions, batches_that_arrive_together_share_one_sync_and_survive_a_power_cut) {
    wait(send({"a=0"})).value();
    const int syncs_before = disk.file_syncs();
    std::vector<task<outcome<std::int64_t>>> sent;
    sent.reserve(5);
    for (int i = 1; i <= 5; ++i) {
        sent.push_back(send({fmt::format("a={}", i)}));
    }
    EXPECT_EQ(orders().high_watermark(), 1);
    EXPECT_EQ(wait(when_all(loop, std::move(sent))).back().value(), 5);
    EXPECT_EQ(disk.file_syncs(), syncs_before + 1);

    cut_power_and_restart();
    EXPECT_EQ(orders().high_watermark(), 6);
}

TEST_F(partitions, a_reader_learns_that_a_power_cut_took_unsynced_records_that_it_had_read) {
    wait(send({"a=synced"})).value();
    wait(send({"b=lost"}, {}, false)).value();
    cut_power_and_restart();
    wait(send({"c=new", "d=new"})).value();

    EXPECT_EQ(orders().leader_epoch(), 1);
    EXPECT_EQ(wait(fetch_from(2, {.bytes_max = mib}, 0))[0].diverges_at, (epoch_end{0, 1}));
    EXPECT_EQ(code_of(orders().check_serving(0)), error_code::fenced_leader_epoch);
}

TEST_F(partitions, flush_settings_sync_writes_that_did_not_ask_for_it) {
    alter({resource_kind::topic, "orders"}, {"flush.ms", config_operation::set, "100"});
    wait(send({"a=1"}, {}, false)).value();
    loop.run_for(101ms);
    cut_power_and_restart();
    alter({resource_kind::topic, "orders"}, {"flush.messages", config_operation::set, "2"});
    wait(send({"b=1", "c=1"}, {}, false)).value();
    cut_power_and_restart();
    EXPECT_EQ(orders().high_watermark(), 3);
}

TEST_F(partitions, a_retry_gets_its_first_offset_and_anything_else_out_of_turn_is_refused) {
    auto original = send({"a=1", "b=1"}, sequenced(5, 7));
    EXPECT_EQ(wait(send({"a=1", "b=1"}, sequenced(5, 7))).value(), 0);
    EXPECT_EQ(orders().high_watermark(), 2) << "the retry waits for the original's write";

    EXPECT_EQ(code_of(wait(send({"a=1"}, sequenced(5, 7)))), error_code::out_of_order_sequence_number);
    EXPECT_EQ(code_of(wait(send({"c=1"}, sequenced(5, 10)))), error_code::out_of_order_sequence_number);
    EXPECT_EQ(code_of(wait(send({"c=1"}, sequenced(5, 9, 1)))), error_code::out_of_order_sequence_number);
    EXPECT_EQ(wait(send({"c=1"}, sequenced(5, 0, 1))).value(), 2);
    EXPECT_EQ(code_of(wait(send({"d=1"}, sequenced(5, 9)))), error_code::invalid_producer_epoch);
}

TEST_F(partitions, sequence_numbers_wrap) {
    wait(send({"a=1", "b=1"}, sequenced(5, INT32_MAX))).value();
    EXPECT_EQ(wait(send({"c=1"}, sequenced(5, 1))).value(), 2);
}

TEST_F(partitions, a_producer_is_forgotten_by_the_broker_s_clock_however_old_its_records_are) {
    cut_power_and_restart({{"log.retention.ms", "-1"}, {"producer.id.expiration.ms", "1000000"}});
    wait(send({"a=1"}, sequenced(5, 0))).value();
    wait(send({"b=1"}, in_transaction(6, 0))).value();
    loop.run_for(11min);
    EXPECT_NE(orders().producers().find(5), nullptr);
    loop.run_for(10min);
    EXPECT_EQ(orders().producers().find(5), nullptr);
    EXPECT_NE(orders().producers().find(6), nullptr);
}

TEST_F(partitions, committed_readers_stop_at_a_transaction_until_its_marker_is_written) {
    wait(send({"a=1"})).value();
    wait(send({"b=1"}, in_transaction(6, 0))).value();
    cut_power_and_restart();
    EXPECT_THAT(read(isolation::read_committed), ElementsAre("0:a=1"));

    auto marker = await_write(orders().append_marker(marker_for(6, kafka::control_type::abort)));
    EXPECT_EQ(orders().last_stable_offset(), 1);
    wait(std::move(marker)).value();
    const auto answer = wait(fetch_from(0, {.level = isolation::read_committed, .bytes_max = mib}))[0];
    EXPECT_EQ(answer.offsets, (partition_offsets{0, 3, 3}));
    EXPECT_EQ(answer.aborted.at(0).first_offset, 1);
}

TEST_F(partitions, a_full_disk_refuses_writes_serves_reads_and_recovers_in_order) {
    cut_power_and_restart({{"log.retention.ms", "-1"}});
    wait(send({"a=1"})).value();
    disk.leave_free(10);
    auto first = send({"b=1"}, sequenced(5, 0));
    auto second = send({"c=1"}, sequenced(5, 1));
    EXPECT_EQ(code_of(wait(std::move(first))), error_code::kafka_storage_error);
    EXPECT_EQ(code_of(wait(std::move(second))), error_code::kafka_storage_error);

    loop.run_for(10s);
    EXPECT_EQ(code_of(wait(send({"d=1"}))), error_code::kafka_storage_error);
    EXPECT_THAT(read(), ElementsAre("0:a=1"));
    EXPECT_EQ(create({.name = "metadata-still-works"}), error_code::none);

    disk.leave_free(100 * mib);
    loop.run_for(1s);
    EXPECT_EQ(code_of(wait(send({"c=1"}, sequenced(5, 1)))), error_code::out_of_order_sequence_number);
    wait(send({"b=1"}, sequenced(5, 0))).value();
    wait(send({"c=1"}, sequenced(5, 1))).value();
    EXPECT_THAT(read(), ElementsAre("0:a=1", "1:b=1", "2:c=1"));
}

TEST_F(partitions, a_failed_sync_takes_the_partition_offline_until_a_restart) {
    wait(send({"a=1"})).value();
    disk.die_after(1);
    EXPECT_EQ(code_of(wait(send({"b=1"}))), error_code::kafka_storage_error);
    disk.revive();
    EXPECT_EQ(code_of(node->partitions.find("orders", 0)), error_code::kafka_storage_error);

    cut_power_and_restart();
    EXPECT_THAT(read(), ElementsAre("0:a=1"));
}

TEST_F(partitions, a_fetch_waits_until_there_is_enough_or_its_time_is_up) {
    task_group senders{loop};
    senders.spawn(send_after(100ms, "a=1"));
    senders.spawn(send_after(200ms, "b=1"));
    const instant began = loop.now();
    const fetch_terms terms{.bytes_min = 100, .bytes_max = mib, .wait_max = 1s};

    EXPECT_THAT(records_in(wait(fetch_from(0, terms))[0].records.view()), ElementsAre("0:a=1", "1:b=1"));
    EXPECT_EQ(loop.now() - began, 200ms);
    EXPECT_THAT(records_in(wait(fetch_from(1, terms))[0].records.view()), ElementsAre("1:b=1"));
    EXPECT_EQ(loop.now() - began, 1200ms);
    EXPECT_EQ(wait(fetch_from(3, terms))[0].code, error_code::offset_out_of_range);
    EXPECT_EQ(loop.now() - began, 1200ms);
}

TEST_F(partitions, only_the_first_batch_of_a_reply_may_pass_its_limit) {
    wait(send({"a=1"})).value();
    wait(await_write(orders(1).append_from_producer(batch_of({"b=1"}), true))).value();
    const auto both = wait(fetch_from(0, {.bytes_max = 1}));
    EXPECT_THAT(records_in(both[0].records.view()), ElementsAre("0:a=1"));
    EXPECT_TRUE(both[1].records.empty());
    EXPECT_THAT(records_in(wait(fetch_from(1, {.bytes_max = 1}))[1].records.view()), ElementsAre("0:b=1"));
}

TEST_F(partitions, a_topic_that_is_made_again_at_once_starts_empty) {
    wait(send({"a=old"})).value();
    auto under_way = send({"b=old"});
    remove("orders");
    create({.name = "orders", .partitions = 2});
    EXPECT_EQ(wait(send({"c=new"})).value(), 0);

    cut_power_and_restart();
    EXPECT_THAT(read(), ElementsAre("0:c=new"));
}

TEST_F(partitions, a_directory_of_no_topic_is_set_aside_and_not_deleted) {
    wait(send({"a=1"})).value();
    remove("orders");
    loop.run_for(1s);
    EXPECT_THAT(disk.paths_ending("orders-0"), IsEmpty());

    cut_power_and_restart();  // The deletion of the files was not synced.
    EXPECT_THAT(disk.paths_ending("orders-0"), ElementsAre(testing::StartsWith("/data/stray/")));
}

TEST_F(partitions, a_damaged_partition_goes_offline_alone) {
    wait(send({"a=1"})).value();
    wait(send({"b=1"})).value();
    node.reset();
    disk.contents("/data/orders-0/00000000000000000000.log")[65] ^= 1;
    node.emplace(*this, config_map{});

    const auto answers = wait(fetch_from(0));
    EXPECT_EQ(answers[0].code, error_code::kafka_storage_error);
    EXPECT_EQ(answers[1].code, error_code::none);
}

}  // namespace
}  // namespace ferry::broker
