#include "kafka/records/reencoder.hpp"

#include "tests/unit/kafka/records/batches.hpp"

namespace ferry::test {
namespace {

using namespace kafka;
using testing::ElementsAre;

class reencoding : public testing::Test {
protected:
    std::vector<reencoded_batch> reencode(const std::vector<shared_bytes>& batches, batch_limits limits = {},
                                          std::int64_t first_offset = 0) {
        encoder.begin(limits);
        for (const shared_bytes& batch : batches) {
            EXPECT_THAT(encoder.add(view_of(batch), first_offset), succeeds());
        }
        return encoder.finish();
    }

    codec_set codecs;
    reencoder encoder{codecs};
};

TEST(passthrough, applies_only_where_the_target_would_show_the_same_records) {
    const batch_header good{.base_offset = 10, .size = 500, .last_offset_delta = 4, .record_count = 5};
    const auto passes_with = [&](auto batch_header::* field, auto value) {
        batch_header changed = good;
        changed.*field = value;
        return can_pass_through(changed, 10, {.bytes_max = 500});
    };

    EXPECT_TRUE(passes_with(&batch_header::delete_horizon, true));
    EXPECT_FALSE(passes_with(&batch_header::base_offset, 9));
    EXPECT_FALSE(passes_with(&batch_header::size, 501UL));
    EXPECT_FALSE(passes_with(&batch_header::record_count, 4));
    EXPECT_FALSE(passes_with(&batch_header::log_append_time, true));
    EXPECT_FALSE(passes_with(&batch_header::control, true));
    EXPECT_FALSE(passes_with(&batch_header::magic, std::int8_t{1}));
}

TEST_F(reencoding, closes_holes_and_says_where_each_record_came_from) {
    const auto made =
        reencode({batch_of({.base_offset = 10, .codec = compression::zstd, .last_offset_delta = 9},
                           {{11, 5, "a"}, {12, 7, "b"}, {15, 6, "c"}})});

    ASSERT_EQ(made.size(), 1);
    EXPECT_THAT(made[0].runs, ElementsAre(offset_run{11, 2}, offset_run{15, 1}));
    EXPECT_THAT(records_of(made[0].bytes),
                ElementsAre(plain_record{0, 5, "a"}, plain_record{1, 7, "b"}, plain_record{2, 6, "c"}));
    EXPECT_EQ(view_of(made[0].bytes).codec, compression::zstd);
    EXPECT_TRUE(view_of(made[0].bytes).dense());
    EXPECT_EQ(made[0].max_timestamp, 7);
}

TEST_F(reencoding, starts_inside_a_batch) {
    const auto made = reencode({batch_of({}, {{0, 1, "a"}, {1, 1, "b"}})}, {}, 1);

    ASSERT_EQ(made.size(), 1);
    EXPECT_THAT(records_of(made[0].bytes), ElementsAre(plain_record{0, 1, "b"}));
}

TEST_F(reencoding, gives_records_their_append_time) {
    const auto made = reencode({batch_of({.log_append_time = true, .max_timestamp = 99}, {{0, 1, "a"}})});

    ASSERT_EQ(made.size(), 1);
    EXPECT_FALSE(view_of(made[0].bytes).log_append_time);
    EXPECT_THAT(records_of(made[0].bytes), ElementsAre(plain_record{0, 99, "a"}));
}

TEST_F(reencoding, merges_neighbours_of_one_codec_and_skips_empty_batches) {
    const auto made = reencode({batch_of({.codec = compression::lz4}, {{0, 1, "a"}}),
                                batch_of({.base_offset = 1, .last_offset_delta = 1}, {}),
                                batch_of({.base_offset = 3, .codec = compression::lz4}, {{3, 1, "b"}}),
                                batch_of({.base_offset = 4, .codec = compression::gzip}, {{4, 1, "c"}})});

    ASSERT_EQ(made.size(), 2);
    EXPECT_THAT(made[0].runs, ElementsAre(offset_run{0, 1}, offset_run{3, 1}));
    EXPECT_EQ(view_of(made[1].bytes).codec, compression::gzip);
}

TEST_F(reencoding, splits_to_the_limit_however_badly_the_records_compress) {
    std::vector<plain_record> records;
    records.reserve(300);
    for (int i = 0; i < 300; ++i) {
        records.push_back({i, i * 1'000'000'000L, noise(i * 3, i)});
    }
    for (const compression codec : every_codec) {
        std::vector<plain_record> found;
        for (const auto& part : reencode({batch_of({.codec = codec}, records)}, {.bytes_max = 2000})) {
            EXPECT_LE(part.bytes.size(), 2000) << name_of(codec);
            for (plain_record record : records_of(part.bytes)) {
                record.offset += part.runs.front().first;
                found.push_back(std::move(record));
            }
        }
        EXPECT_EQ(found, records) << name_of(codec);
    }
}

TEST_F(reencoding, a_record_over_the_limit_stands_alone) {
    const auto made =
        reencode({batch_of({}, {{0, 1, "a"}, {1, 1, noise(900)}, {2, 1, "c"}})}, {.bytes_max = 500});

    ASSERT_EQ(made.size(), 3);
    EXPECT_THAT(made[1].runs, ElementsAre(offset_run{1, 1}));
}

TEST_F(reencoding, obeys_a_limit_on_records) {
    EXPECT_EQ(reencode({batch_of({}, {{0, 1, "a"}, {1, 1, "b"}, {2, 1, "c"}})}, {.records_max = 2}).size(),
              2);
}

TEST_F(reencoding, never_gives_a_damaged_batch_a_good_crc) {
    const shared_bytes batch = batch_of({}, {{0, 1, "value"}});
    batch.writable()[batch.size() - 3] ^= 1;
    encoder.begin({});

    EXPECT_THAT(encoder.add(view_of(batch), 0), fails_with(error_kind::malformed, "corrupt"));
    EXPECT_TRUE(encoder.finish().empty());
}

TEST_F(reencoding, refuses_a_record_beyond_its_batch) {
    const shared_bytes batch = batch_of({}, {{0, 1, "a"}, {9, 1, "b"}});
    batch_header shortened = view_of(batch);
    shortened.last_offset_delta = 5;
    rewrite_batch_header(batch.writable(), shortened);
    encoder.begin({});

    EXPECT_THAT(encoder.add(view_of(batch), 0), fails_with(error_kind::malformed, "at offset 9"));
}

}  // namespace
}  // namespace ferry::test
