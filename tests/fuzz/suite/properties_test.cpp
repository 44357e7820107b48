#include <gtest/gtest.h>

#include "base/text/base64.hpp"
#include "kafka/records/reencoder.hpp"
#include "tests/fuzz/inputs/random_batches.hpp"
#include "tests/fuzz/inputs/random_messages.hpp"

namespace ferry::fuzz {
namespace {

class codec_property : public testing::TestWithParam<std::uint64_t> {
protected:
    kafka::batch_header any_codec() {
        return {.codec = static_cast<kafka::compression>(chance.between(0, 4))};
    }

    std::vector<plain_record> read(const shared_bytes& bytes) {
        const kafka::batch_view batch = kafka::batch_view::parse(bytes.view()).value();
        EXPECT_TRUE(batch.check_crc());
        return records_in(batch, codecs).value();
    }

    static constexpr int rounds = 200;
    dice chance{GetParam()};
    kafka::codec_set codecs;
};

TEST_P(codec_property, every_message_reads_back_at_every_version) {
    for (const message_kind& kind : message_kinds()) {
        for (std::int16_t version = kind.info->oldest; version <= kind.info->newest; ++version) {
            EXPECT_TRUE(kind.sample_reads_back(chance, version))
                << kind.info->name << ' ' << kind.role << ' ' << version;
        }
    }
}

TEST_P(codec_property, a_message_without_its_last_byte_is_refused) {
    for (const message_kind& kind : message_kinds()) {
        const shared_bytes whole = kind.sample(chance, kind.info->newest);
        EXPECT_FALSE(kind.read_and_write(whole.slice(0, whole.size() - 1), kind.info->newest))
            << kind.info->name;
    }
}

TEST_P(codec_property, a_batch_reads_back_also_after_a_restamp) {
    for (int round = 0; round < rounds; ++round) {
        const std::vector<plain_record> records = random_records(chance, true);
        const shared_bytes batch = batch_of(records, any_codec());
        EXPECT_EQ(read(batch), records);

        kafka::restamp_batch(batch.writable(),
                             {chance.between(0, 1'000'000), 3, chance.between(0, 99), true});
        EXPECT_EQ(read(batch), records);
    }
}

TEST_P(codec_property, reencoding_keeps_every_record_and_knows_its_offset) {
    kafka::reencoder reencoder{codecs};
    for (int round = 0; round < rounds; ++round) {
        std::vector<plain_record> records = random_records(chance, false);
        const shared_bytes batch = batch_of(records, any_codec());
        const std::int64_t first = chance.one_of(records).offset;
        std::erase_if(records, [&](const plain_record& record) { return record.offset < first; });
        const std::size_t bytes_max = chance.between(100, 1000);

        reencoder.begin({.bytes_max = bytes_max});
        ASSERT_TRUE(reencoder.add(kafka::batch_view::parse(batch.view()).value(), first));

        std::vector<plain_record> copies;
        for (const kafka::reencoded_batch& made : reencoder.finish()) {
            EXPECT_TRUE(made.bytes.size() <= bytes_max || made.record_count == 1);
            std::size_t index = copies.size();
            std::ranges::copy(read(made.bytes), std::back_inserter(copies));
            for (const kafka::offset_run& run : made.runs) {
                for (std::int64_t offset = run.first; offset < run.first + run.count; ++offset) {
                    copies.at(index++).offset = offset;
                }
            }
        }
        EXPECT_EQ(copies, records);
    }
}

TEST_P(codec_property, base64_reads_back_in_both_alphabets) {
    for (int round = 0; round < rounds; ++round) {
        const std::string bytes = random_bytes(chance, 50) + '.';
        EXPECT_EQ(from_base64(to_base64(bytes)), bytes);
        EXPECT_EQ(from_base64url(to_base64url(bytes)), bytes);
    }
}

INSTANTIATE_TEST_SUITE_P(seeds, codec_property, testing::Values(1, 2, 3), testing::PrintToStringParamName());

}  // namespace
}  // namespace ferry::fuzz
