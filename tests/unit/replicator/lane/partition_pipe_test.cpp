#include "replicator/lane/partition_pipe.hpp"

#include <gmock/gmock.h>

#include "kafka/records/control_record.hpp"
#include "kafka/wire/error_code.hpp"
#include "tests/support/result_matchers.hpp"

namespace ferry::replicator {
namespace {

using checkpoint::copied_run;
using kafka::error_code;
using testing::ElementsAre;

class partition_pipe_test : public testing::Test {
protected:
    // Each record's value is its offset, padded.
    shared_bytes batch_of(const std::vector<std::int64_t>& offsets, kafka::batch_header like = {},
                          std::size_t value_bytes = 4) {
        like.base_offset = offsets.front();
        kafka::batch_builder builder{codecs};
        builder.begin(like);
        for (const std::int64_t offset : offsets) {
            builder.skip_to(offset);
            const std::string value = fmt::format("{:<{}}", offset, value_bytes);
            builder.append(1000 + offset, {.value = as_bytes(value)});
        }
        return builder.finish();
    }

    result<> fetch(const std::vector<shared_bytes>& batches, std::vector<kafka::aborted_start> aborted = {}) {
        std::string joined;
        for (const shared_bytes& batch : batches) {
            joined += as_text(batch.view());
        }
        return pipe.queue().accept(shared_bytes::copy_of(joined),
                                   kafka::committed_filter{std::move(aborted)});
    }

    void fetch_pairs(std::int64_t count) {
        const std::int64_t first = pipe.queue().fetch_position().value;
        for (std::int64_t offset = first; offset < first + 2 * count; offset += 2) {
            ASSERT_THAT(fetch({batch_of({offset, offset + 1})}), test::succeeds());
        }
    }

    kafka::batch_view send(std::size_t limit = mib) {
        EXPECT_TRUE(pipe.can_send());
        sent.push_back(**pipe.send(reencoder, limit, {.id = 7, .epoch = 1, .transactional = true}));
        return *kafka::batch_view::parse(sent.back().view());
    }

    std::vector<std::int64_t> source_offsets_in(const kafka::batch_view& batch) {
        EXPECT_THAT(batch.check_crc(), test::succeeds());
        std::vector<std::int64_t> offsets;
        kafka::record_reader reader{codecs};
        EXPECT_THAT(reader.open(batch), test::succeeds());
        for (kafka::record_view record; reader.next(record);) {
            offsets.push_back(std::stoll(std::string{as_text(*record.value)}));
        }
        return offsets;
    }

    // Leaves the pipe with one batch acknowledged, so that five may be in flight.
    void warm_up() {
        fetch_pairs(1);
        send();
        pipe.acknowledge({0});
    }

    std::optional<setback> reject(error_code code) { return pipe.reject(kafka::to_error(code)); }

    kafka::codec_set codecs;
    kafka::reencoder reencoder{codecs};
    partition_pipe pipe;
    std::vector<shared_bytes> sent;
};

TEST_F(partition_pipe_test, a_whole_batch_passes_through_with_only_its_header_changed) {
    const shared_bytes original = batch_of({0, 1, 2}, {.codec = kafka::compression::zstd});
    ASSERT_THAT(fetch({original}), test::succeeds());

    EXPECT_EQ(send().producer, (kafka::producer_stamp{7, 1, 0, true}));
    EXPECT_EQ(sent[0].slice(kafka::batch_header_bytes), original.slice(kafka::batch_header_bytes));
}

TEST_F(partition_pipe_test, one_batch_is_in_flight_until_the_broker_knows_the_producer_then_five) {
    fetch_pairs(7);
    send();
    EXPECT_FALSE(pipe.can_send());

    pipe.acknowledge({0});
    for (std::int32_t sequence = 2; sequence < 12; sequence += 2) {
        EXPECT_EQ(send().producer.base_sequence, sequence);
    }
    EXPECT_FALSE(pipe.can_send());
}

TEST_F(partition_pipe_test, the_position_passes_aborted_records_and_markers_only_behind_written_ones) {
    const kafka::batch_header aborted{.producer = {9, 0, 0, true}};
    const shared_bytes marker = kafka::build_marker_batch({9, 0, {kafka::control_type::abort, 0}, 0, 4});
    ASSERT_THAT(fetch({batch_of({0, 1}), batch_of({2, 3}, aborted), marker}, {{9, 2}}), test::succeeds());
    EXPECT_EQ(pipe.take_haul().progress.position, source_offset{0});

    EXPECT_THAT(source_offsets_in(send()), ElementsAre(0, 1));
    pipe.acknowledge({100});

    EXPECT_FALSE(pipe.can_send());
    const haul taken = pipe.take_haul();
    EXPECT_EQ(taken.progress.position, source_offset{5});
    EXPECT_THAT(taken.progress.runs, ElementsAre(copied_run{{0}, {100}, 2}));
}

TEST_F(partition_pipe_test, a_start_inside_a_compacted_batch_maps_each_remaining_record) {
    pipe.restart({.position = {11}});
    ASSERT_THAT(fetch({batch_of({10, 12, 13, 17})}), test::succeeds());

    EXPECT_THAT(source_offsets_in(send()), ElementsAre(12, 13, 17));
    pipe.acknowledge({50});

    EXPECT_THAT(pipe.take_haul().progress.runs,
                ElementsAre(copied_run{{12}, {50}, 2}, copied_run{{17}, {52}, 1}));
}

TEST_F(partition_pipe_test, a_batch_with_no_record_after_the_position_only_moves_it) {
    pipe.restart({.position = {12}});
    ASSERT_THAT(fetch({batch_of({10, 11}, {.last_offset_delta = 5})}), test::succeeds());

    EXPECT_EQ(*pipe.send(reencoder, mib, {}), std::nullopt);
    EXPECT_EQ(pipe.take_haul().progress.position, source_offset{16});
}

TEST_F(partition_pipe_test, a_backlog_of_small_batches_is_merged) {
    fetch_pairs(50);
    EXPECT_EQ(send().record_count, 100);
    pipe.acknowledge({0});
    EXPECT_THAT(pipe.take_haul().progress.runs, ElementsAre(copied_run{{0}, {0}, 100}));
}

TEST_F(partition_pipe_test, a_commit_inside_a_split_batch_goes_on_at_the_next_record) {
    ASSERT_THAT(fetch({batch_of({0, 1, 2, 3}, {}, 400)}), test::succeeds());
    EXPECT_THAT(source_offsets_in(send(1000)), ElementsAre(0, 1));
    pipe.acknowledge({0});
    EXPECT_EQ(pipe.take_haul().progress.position, source_offset{2});

    pipe.discard();
    EXPECT_EQ(pipe.queue().fetch_position(), source_offset{2});
}

TEST_F(partition_pipe_test, batches_before_a_damaged_one_are_kept) {
    const shared_bytes damaged = batch_of({2, 3});
    damaged.writable().back() ^= 1;
    EXPECT_FALSE(fetch({batch_of({0, 1}), damaged, batch_of({4})}));
    EXPECT_EQ(pipe.queue().fetch_position(), source_offset{2});
    EXPECT_THAT(source_offsets_in(send()), ElementsAre(0, 1));
}

TEST_F(partition_pipe_test, after_a_leader_change_the_same_bytes_are_sent_again) {
    warm_up();
    fetch_pairs(2);
    const kafka::batch_view first = send();
    const kafka::batch_view second = send();

    EXPECT_EQ(reject(error_code::not_leader_or_follower), std::nullopt);
    EXPECT_FALSE(pipe.can_send());
    EXPECT_EQ(reject(error_code::not_leader_or_follower)->next, setback::step::resend);

    EXPECT_TRUE(pipe.owes_resend());
    EXPECT_EQ(send().bytes.data(), first.bytes.data());
    EXPECT_EQ(send().producer, second.producer);
    EXPECT_FALSE(pipe.owes_resend());
}

TEST_F(partition_pipe_test, halving_finds_the_refused_record_and_writes_each_neighbour_once) {
    ASSERT_THAT(fetch({batch_of({0, 1, 2, 3, 4, 5, 6, 7, 8})}), test::succeeds());
    std::vector<std::int64_t> target;
    std::optional<setback> last;
    while (pipe.can_send()) {
        const kafka::batch_view batch = send();
        const std::vector<std::int64_t> offsets = source_offsets_in(batch);
        ASSERT_EQ(batch.producer.base_sequence, std::ssize(target));
        if (std::ranges::count(offsets, 6) > 0) {
            last = reject(error_code::invalid_record);
        } else {
            pipe.acknowledge({std::ssize(target)});
            target.insert(target.end(), offsets.begin(), offsets.end());
        }
    }

    EXPECT_THAT(target, ElementsAre(0, 1, 2, 3, 4, 5));
    EXPECT_EQ(last->next, setback::step::halt);
    EXPECT_EQ(last->first_offset, source_offset{6});
    EXPECT_EQ(pipe.take_haul().progress.position, source_offset{6});
}

TEST_F(partition_pipe_test, a_batch_that_overtakes_a_refused_one_forces_recovery) {
    warm_up();
    fetch_pairs(2);
    send();
    send();
    reject(error_code::message_too_large);
    EXPECT_EQ(pipe.acknowledge({2})->next, setback::step::recover);
}

TEST_F(partition_pipe_test, refusing_a_batch_that_may_already_be_stored_forces_recovery) {
    fetch_pairs(1);
    send();
    reject(error_code::request_timed_out);
    send();
    EXPECT_EQ(reject(error_code::message_too_large)->next, setback::step::recover);
}

TEST_F(partition_pipe_test, an_unexplained_failure_is_narrowed_down_over_several_epochs) {
    fetch_pairs(1);
    send();
    EXPECT_FALSE(reject(error_code::unknown_server_error)->blames_partition);

    pipe.begin_epoch();
    pipe.restart({});
    fetch_pairs(1);
    EXPECT_EQ(send().record_count, 1);
    const std::optional<setback> second = reject(error_code::unknown_server_error);
    EXPECT_EQ(second->next, setback::step::recover);
    EXPECT_TRUE(second->blames_partition);
}

TEST_F(partition_pipe_test, a_batch_that_lands_among_copied_records_shows_a_cut_log) {
    pipe.restart({.target_end = {100}});
    fetch_pairs(1);
    send();
    EXPECT_EQ(pipe.acknowledge({40})->next, setback::step::recover);
    pipe.begin_epoch();
    EXPECT_EQ(pipe.overlap(), target_offset{40});
}

TEST_F(partition_pipe_test, a_leader_epoch_is_journaled_only_once_the_position_is_inside_it) {
    ASSERT_THAT(fetch({batch_of({0}, {.leader_epoch = 3}), batch_of({1}, {.leader_epoch = 5})}),
                test::succeeds());
    send();
    pipe.acknowledge({0});
    EXPECT_THAT(pipe.take_haul().progress.source_epochs, ElementsAre(checkpoint::epoch_start{3, {0}}));
    send();
    pipe.acknowledge({2});
    EXPECT_THAT(pipe.take_haul().progress.source_epochs, ElementsAre(checkpoint::epoch_start{5, {1}}));
}

TEST_F(partition_pipe_test, what_is_left_out_behind_a_refused_batch_is_not_passed_before_it) {
    const flow_settings flow{.dead_letters = {.takes_too_large = true}};
    kafka::record_reader reader{codecs};
    pipe.treat_with(std::make_unique<treatment>(flow, nullptr, reader, 0));
    warm_up();
    ASSERT_THAT(fetch({batch_of({2, 3}), batch_of({4}, {}, 2000)}), test::succeeds());
    send(1000);
    ASSERT_FALSE(*pipe.send(reencoder, 1000, {}));

    ASSERT_EQ(pipe.reject(kafka::to_error(error_code::invalid_record))->next, setback::step::split);

    EXPECT_EQ(pipe.queue().position().value, 2);
    for (const std::int64_t offset : {2, 3}) {
        EXPECT_THAT(source_offsets_in(send(1000)), ElementsAre(offset));
        pipe.acknowledge({offset});
    }
    ASSERT_FALSE(*pipe.send(reencoder, 1000, {}));
    EXPECT_EQ(pipe.queue().position().value, 5);
    EXPECT_THAT(pipe.treating()->take_before(5).dead_letters,
                ElementsAre(testing::Field(&dead_letter::offset, 4)));
}

}  // namespace
}  // namespace ferry::replicator
