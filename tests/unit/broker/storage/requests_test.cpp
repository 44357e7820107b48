#include <gmock/gmock.h>

#include "broker/partitions/batch_validator.hpp"
#include "broker/partitions/fetch_sessions.hpp"
#include "tests/support/simulated_loop.hpp"
#include "tests/unit/broker/storage/sample_batches.hpp"

namespace ferry::broker {
namespace {

using testing::ElementsAre;

struct validation : testing::Test {
    outcome<stored_batch> validate(const stored_batch& batch) {
        faults.clear();
        return validator.validate(batch.bytes, config, 5000, faults);
    }

    template <class Change>
    error_code code_with(Change change) {
        stored_batch batch = batch_of({"a=1", "b=2"});
        change(batch.header);
        kafka::seal_batch(batch.bytes.writable(), batch.header);
        return code_of(validate(batch));
    }

    batch_validator validator{10 * kib};
    log_config config;
    std::vector<record_fault> faults;
};

TEST_F(validation, a_header_that_lies_is_refused) {
    using header = kafka::batch_header;
    EXPECT_EQ(code_with([](header& each) { each.base_offset = 1; }), error_code::invalid_record);
    EXPECT_EQ(code_with([](header& each) { each.last_offset_delta = 2; }), error_code::invalid_record);
    EXPECT_EQ(code_with([](header& each) { each.record_count = ++each.last_offset_delta + 1; }),
              error_code::invalid_record);
    EXPECT_EQ(code_with([](header& each) { each.control = true; }), error_code::invalid_record);
    EXPECT_EQ(code_with([](header& each) { each.producer.id = 1; }), error_code::invalid_record);
    EXPECT_EQ(code_with([](header& each) { each.codec = kafka::compression::gzip; }),
              error_code::invalid_record);

    const stored_batch flipped = batch_of({"a=1"});
    flipped.bytes.writable().back() ^= 1;
    EXPECT_EQ(code_of(validate(flipped)), error_code::corrupt_message);
}

TEST_F(validation, what_only_the_broker_decides_is_overwritten) {
    stored_batch sent = batch_of({"a=1", "b=2"});
    sent.header.max_timestamp = -1;
    sent.header.log_append_time = sent.header.delete_horizon = true;
    kafka::seal_batch(sent.bytes.writable(), sent.header);
    EXPECT_EQ(validate(sent)->bytes, batch_of({"a=1", "b=2"}).bytes);

    config.log_append_time = true;
    const auto stamped = kafka::batch_view::parse(validate(sent)->bytes.view()).value();
    EXPECT_TRUE(stamped.log_append_time && stamped.check_crc());
    EXPECT_EQ(stamped.max_timestamp, 5000);
}

TEST_F(validation, a_topic_s_codec_replaces_the_producer_s) {
    using enum kafka::compression;
    for (const auto sent : {none, gzip, snappy, lz4, zstd}) {
        for (const auto kept : {none, gzip, snappy, lz4, zstd}) {
            config.codec = kept;
            const stored_batch stored = validate(batch_of({"a=1", "b"}, {.codec = sent})).value();
            EXPECT_EQ(stored.header.codec, kept);
            EXPECT_THAT(records_in(stored.bytes.view()), ElementsAre("0:a=1", "1:b"));
        }
    }
}

TEST_F(validation, size_is_limited_as_sent_as_stored_and_as_decompressed) {
    const auto packed = [](std::size_t bytes) {
        return batch_of({"k=" + std::string(bytes, 'x')}, {.codec = kafka::compression::zstd});
    };
    EXPECT_EQ(code_of(validate(packed(11 * kib))), error_code::message_too_large);
    config.batch_bytes_max = packed(9 * kib).header.size;
    EXPECT_EQ(code_of(validate(packed(9 * kib))), error_code::none);
    EXPECT_EQ(code_of(validate(batch_of({"k=" + std::string(kib, 'x')}))), error_code::message_too_large);
    config.codec = kafka::compression::none;
    EXPECT_EQ(code_of(validate(packed(9 * kib))), error_code::message_too_large);
}

TEST_F(validation, the_records_at_fault_are_named) {
    config.compact = true;
    EXPECT_EQ(code_of(validate(batch_of({"a=1", "=2"}))), error_code::invalid_record);
    EXPECT_EQ(faults.at(0).index, 1);
    config.timestamp_after_max_ms = 10;
    EXPECT_EQ(code_of(validate(batch_of({"a=1", "b=1", "c=1"}, {.timestamp = 5009}))),
              error_code::invalid_timestamp);
    EXPECT_EQ(faults.at(0).index, 2);
}

struct sessions : testing::Test {
    static fetch_position at(std::int32_t index) { return {{"orders", {}, index}}; }

    test::seeded_random random{1};
    fetch_sessions cache{random, 1};
    instant now{1h};
};

TEST_F(sessions, a_reply_holds_only_news_and_who_gave_records_goes_last) {
    const session_fetch full = cache.begin({.epoch = 0, .changed = {at(0), at(1), at(2)}}, now).value();
    std::vector<fetched_partition> answers(3);
    EXPECT_THAT(cache.finish(full, answers), ElementsAre(true, true, true));

    const session_fetch next = cache.begin({full.id, 1}, now).value();
    answers[0].records = shared_bytes::copy_of("batch");
    answers[2].offsets.high_watermark = 5;
    EXPECT_THAT(cache.finish(next, answers), ElementsAre(true, false, true));

    const session_fetch last =
        cache.begin({.id = full.id, .epoch = 2, .forgotten = {at(1).key}}, now).value();
    ASSERT_EQ(last.positions.size(), 2);
    EXPECT_EQ(last.positions.back().key.index, 0);
}

TEST_F(sessions, a_request_out_of_step_is_refused) {
    const std::int32_t id = cache.begin({.epoch = 0, .changed = {at(0)}}, now)->id;
    EXPECT_EQ(code_of(cache.begin({id, 2}, now)), error_code::invalid_fetch_session_epoch);
    EXPECT_EQ(code_of(cache.begin({id, 1, true}, now)), error_code::fetch_session_topic_id_error);
    EXPECT_EQ(cache.begin({id, -1}, now)->id, 0);
    EXPECT_EQ(code_of(cache.begin({id, 1}, now)), error_code::fetch_session_id_not_found);
}

TEST_F(sessions, a_full_cache_gives_up_only_an_idle_session) {
    EXPECT_NE(cache.begin({.epoch = 0, .changed = {at(0)}}, now)->id, 0);
    EXPECT_EQ(cache.begin({.epoch = 0, .changed = {at(0)}}, now + 1min)->id, 0);
    EXPECT_NE(cache.begin({.epoch = 0, .changed = {at(0)}}, now + 2min)->id, 0);
    EXPECT_EQ(cache.size(), 1);
}

}  // namespace
}  // namespace ferry::broker
