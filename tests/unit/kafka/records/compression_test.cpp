#include "tests/unit/kafka/records/batches.hpp"

namespace ferry::test {
namespace {

using namespace kafka;

class each_codec : public testing::TestWithParam<compression> {
protected:
    std::string packed(std::string_view plain) {
        return std::string{as_text(codecs.compress(GetParam(), as_bytes(plain)))};
    }

    codec_set codecs;
};

INSTANTIATE_TEST_SUITE_P(compression, each_codec,
                         testing::ValuesIn(every_codec.begin() + 1, every_codec.end()),
                         [](const auto& test) { return std::string{name_of(test.param)}; });

TEST_P(each_codec, restores_what_it_packed_around_every_block_size) {
    for (const std::size_t size : {0UL, 1UL, 32 * kib, 32 * kib + 1, 64 * kib, 64 * kib + 1, 300 * kib}) {
        for (const std::string& plain : {noise(size), std::string(size, 'x')}) {
            const std::string bytes = packed(plain);
            const result<byte_view> restored = codecs.decompress(GetParam(), as_bytes(bytes));

            ASSERT_THAT(restored, succeeds()) << size;
            EXPECT_TRUE(as_text(*restored) == plain) << size;
            EXPECT_LE(bytes.size(), codecs.compressed_size_max(GetParam(), size));
        }
    }
}

TEST_P(each_codec, stops_at_the_limit_and_not_before) {
    codec_set limited{100'000};

    EXPECT_THAT(limited.decompress(GetParam(), as_bytes(packed(std::string(100'000, 'x')))), succeeds());
    EXPECT_THAT(limited.decompress(GetParam(), as_bytes(packed(std::string(100'001, 'x')))),
                fails_with(error_kind::too_large, "limit of 100000 bytes"));
}

TEST_P(each_codec, refuses_data_that_is_cut_off_and_works_afterwards) {
    const std::string bytes = packed(noise(500) + std::string(500, 'x'));
    for (const std::size_t size : {3UL, bytes.size() / 2, bytes.size() - 1}) {
        EXPECT_THAT(codecs.decompress(GetParam(), as_bytes(bytes).first(size)),
                    fails_with(error_kind::malformed, "corrupt"))
            << size;
    }
    EXPECT_THAT(codecs.decompress(GetParam(), as_bytes(bytes)), succeeds());
}

TEST(compression, streams_that_follow_each_other_are_read_as_one) {
    codec_set codecs;
    for (const compression codec : {compression::gzip, compression::snappy, compression::zstd}) {
        std::string bytes{as_text(codecs.compress(codec, as_bytes("first ")))};
        bytes += as_text(codecs.compress(codec, as_bytes("second")));

        EXPECT_EQ(as_text(codecs.decompress(codec, as_bytes(bytes)).value()), "first second");
    }
}

TEST(compression, only_the_oldest_format_may_have_a_wrong_lz4_header_checksum) {
    codec_set codecs;
    std::string bytes{as_text(codecs.compress(compression::lz4, as_bytes("text")))};
    bytes[6] ^= 1;

    EXPECT_THAT(codecs.decompress(compression::lz4, as_bytes(bytes), 0), succeeds());
    EXPECT_THAT(codecs.decompress(compression::lz4, as_bytes(bytes), 1),
                fails_with(error_kind::malformed, "corrupt"));
}

TEST(compression, an_unknown_type_is_an_error) {
    EXPECT_THAT(codec_set{}.decompress(compression{5}, as_bytes("text")),
                fails_with(error_kind::unsupported, "type 5"));
}

}  // namespace
}  // namespace ferry::test
