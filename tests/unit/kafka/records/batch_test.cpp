#include "kafka/records/batch_layout.hpp"
#include "kafka/records/crc32c.hpp"
#include "tests/unit/kafka/records/batches.hpp"

namespace ferry::test {
namespace {

using namespace kafka;
using testing::ElementsAre;

TEST(crc32c, gives_the_standard_check_value) {
    EXPECT_EQ(crc32c(as_bytes("123456789")), 0xe3069283);
}

TEST(crc32c, patching_equals_recomputing_at_every_magnitude) {
    for (const std::size_t tail : {0UL, 1UL, 255UL, 256UL, 65'535UL, 65'536UL, 17 * mib + 3}) {
        std::string message = noise(40) + std::string(tail, 'x');
        const std::uint32_t before = crc32c(as_bytes(message));
        const std::string difference = noise(40, 2);
        std::ranges::transform(difference, message, message.begin(), std::bit_xor<char>{});

        EXPECT_EQ(patch_crc32c(before, as_bytes(difference), static_cast<std::uint32_t>(tail)),
                  crc32c(as_bytes(message)))
            << tail;
    }
}

TEST(batch, keeps_null_and_empty_apart) {
    const std::array headers{record_header{"empty", byte_view{}}, record_header{"null", std::nullopt}};
    codec_set codecs;
    batch_builder builder{codecs};
    builder.begin();
    builder.append(5, {.key = byte_view{}, .value = std::nullopt, .headers = headers});
    const shared_bytes batch = builder.finish();

    record_reader reader{codecs};
    record_view record;
    ASSERT_THAT(reader.open(view_of(batch)), succeeds());
    ASSERT_TRUE(reader.next(record));
    EXPECT_TRUE(record.key && record.key->empty());
    EXPECT_FALSE(record.value);
    ASSERT_EQ(record.headers().size(), 2);
    EXPECT_TRUE(record.headers()[0].value);
    EXPECT_FALSE(record.headers()[1].value);
}

TEST(batch, timestamps_may_run_backwards_or_be_absent) {
    const std::vector<plain_record> records{{0, 900, "a"}, {1, INT64_MAX, "b"}, {2, no_timestamp, "c"}};
    const shared_bytes batch = batch_of({}, records);

    EXPECT_EQ(records_of(batch), records);
    EXPECT_EQ(view_of(batch).max_timestamp, INT64_MAX);
}

TEST(batch, sequences_wrap_to_zero) {
    const batch_header header{.last_offset_delta = 3, .producer = {.base_sequence = INT32_MAX - 1}};
    EXPECT_EQ(header.last_sequence(), 1);
}

TEST(restamp, changes_the_header_alone_and_keeps_the_crc_right) {
    const shared_bytes batch = batch_of({.base_offset = 70, .leader_epoch = 3, .codec = compression::lz4},
                                        {{70, 10, "a"}, {71, 20, "b"}});
    const std::string payload{as_text(batch.view().subspan(batch_header_bytes))};

    for (const producer_stamp& producer : {producer_stamp{7, 2, 100, true}, producer_stamp{8, 0, 0, false}}) {
        restamp_batch(batch.writable(), producer);

        EXPECT_THAT(view_of(batch).check_crc(), succeeds());
        EXPECT_EQ(view_of(batch).producer, producer);
        EXPECT_EQ(as_text(batch.view().subspan(batch_header_bytes)), payload);
        EXPECT_THAT(records_of(batch), ElementsAre(plain_record{0, 10, "a"}, plain_record{1, 20, "b"}));
    }
}

TEST(restamp, drops_the_delete_horizon_but_not_the_timestamps) {
    const shared_bytes batch = batch_of({.delete_horizon = true, .base_timestamp = 9000}, {{0, 10, "a"}});
    restamp_batch(batch.writable(), {});

    EXPECT_FALSE(view_of(batch).delete_horizon);
    EXPECT_THAT(records_of(batch), ElementsAre(plain_record{0, 10, "a"}));
}

TEST(restamp, leaves_a_damaged_batch_damaged) {
    const shared_bytes batch = batch_of({}, {{0, 10, "value"}});
    batch.writable()[batch.size() - 3] ^= 1;
    restamp_batch(batch.writable(), {7, 2, 100, true});

    EXPECT_THAT(view_of(batch).check_crc(), fails_with(error_kind::malformed, "is corrupt"));
}

TEST(batch_splitter, stops_before_a_batch_that_is_cut_off) {
    const std::string whole{as_text(batch_of({}, {{0, 1, "a"}}).view())};
    for (std::size_t part = 0; part < whole.size(); ++part) {
        const std::string bytes = whole + whole.substr(0, part);
        batch_splitter batches{as_bytes(bytes)};
        ASSERT_THAT(batches.next(), succeeds());
        EXPECT_FALSE(batches.has_next()) << part;
    }
}

TEST(batch_splitter, reports_a_length_that_no_batch_can_have) {
    for (const std::int32_t length : {INT32_MIN, -1, 0, 48}) {
        const shared_bytes batch = batch_of({}, {{0, 1, "a"}});
        store_big_endian(batch.writable().data() + batch_layout::length, length);
        batch_splitter batches{batch.view()};

        ASSERT_TRUE(batches.has_next());
        EXPECT_THAT(batches.next(), fails_with(error_kind::malformed, "shorter than its header"));
    }
}

TEST(record_reader, notices_a_count_that_does_not_match) {
    const shared_bytes batch = batch_of({}, {{0, 1, "a"}, {1, 1, "b"}});
    std::uint8_t* count = batch.writable().data() + batch_layout::record_count;

    store_big_endian(count, INT32_MAX);
    EXPECT_THAT(try_records_of(batch.view()), fails_with(error_kind::malformed, "record 3 of"));
    store_big_endian(count, std::int32_t{1});
    EXPECT_THAT(try_records_of(batch.view()), fails_with(error_kind::malformed, "bytes left"));
}

// Under a sanitizer this also shows that no read leaves the batch.
TEST(record_reader, any_damaged_byte_is_caught_by_the_crc_and_survived_by_the_parser) {
    for (const compression codec : every_codec) {
        const shared_bytes good = batch_of({.codec = codec}, {{0, 1, std::string(90, 'a')}, {1, 2, "b"}});
        for (std::size_t at = batch_layout::crc; at < good.size(); ++at) {
            for (const std::uint8_t flip : as_bytes("\x01\x80\xff")) {
                const shared_bytes bad = shared_bytes::copy_of(good.view());
                bad.writable()[at] ^= flip;
                std::ignore = try_records_of(bad.view());

                const result<batch_view> parsed = batch_view::parse(bad.view());
                EXPECT_FALSE(parsed && parsed->check_crc()) << name_of(codec) << " byte " << at;
            }
        }
    }
}

}  // namespace
}  // namespace ferry::test
