#include "kafka/wire/codec.hpp"

#include "kafka/wire/fetch.hpp"
#include "kafka/wire/metadata.hpp"
#include "kafka/wire/produce.hpp"
#include "kafka/wire/sasl_authenticate.hpp"
#include "tests/support/result_matchers.hpp"
#include "tests/support/simulated_loop.hpp"

namespace ferry::kafka::wire {
namespace {

using namespace std::string_view_literals;
using test::fails_with;

fetch::response sample_fetch_reply() {
    const fetch::response_partition partition{.partition_index = 3,
                                              .high_watermark = 900,
                                              .current_leader = {.leader_id = 2, .leader_epoch = 7},
                                              .records = shared_bytes::copy_of("records")};
    return {.responses = {{.topic = "orders", .partitions = {partition}}}};
}

TEST(wire_codec, a_version_carries_only_its_own_fields) {
    const fetch::response sent = sample_fetch_reply();
    EXPECT_EQ(decode<fetch::response>(encode(sent, 12), 12), sent);

    const auto older = decode<fetch::response>(encode(sent, 11), 11);
    EXPECT_EQ(older->responses[0].partitions[0].current_leader.leader_id, -1);
    EXPECT_EQ(decode<fetch::response>(encode(sent, 13), 13)->responses[0].topic, "");
}

TEST(wire_codec, every_cut_of_a_message_is_refused) {
    for (const std::int16_t version : std::array<std::int16_t, 2>{11, 12}) {
        const shared_bytes whole = encode(sample_fetch_reply(), version);
        for (std::size_t size = 0; size < whole.size(); ++size) {
            EXPECT_THAT(decode<fetch::response>(whole.slice(0, size), version),
                        fails_with(error_kind::malformed, "fetch"));
        }
    }
}

TEST(wire_codec, damaged_bytes_give_a_message_or_an_error) {
    test::seeded_random random{1};
    int refused = 0;
    for (int round = 0; round < 2000; ++round) {
        const shared_bytes bytes = encode(sample_fetch_reply(), 12);
        random.fill(bytes.writable().subspan(random.below(bytes.size() - 1), 2));
        refused += decode<fetch::response>(bytes, 12) ? 0 : 1;
    }
    EXPECT_GT(refused, 0);
    EXPECT_LT(refused, 2000);
}

TEST(wire_codec, a_list_cannot_claim_more_than_its_bytes) {
    EXPECT_THAT(decode<metadata::request>(shared_bytes::copy_of("\x7f\xff\xff\xff"sv), 1),
                fails_with(error_kind::malformed, "list is longer"));
}

TEST(wire_codec, null_bytes_read_as_empty) {
    const auto reply =
        decode<sasl_authenticate::response>(shared_bytes::copy_of("\0\0\xff\xff\xff\xff\xff\xff"sv), 0);
    ASSERT_THAT(reply, test::succeeds());
    EXPECT_TRUE(reply->auth_bytes.empty());
}

TEST(wire_codec, large_batches_are_sent_from_where_they_lie) {
    const shared_bytes batch = shared_bytes::copy_of(std::string(64 * kib, 'x'));
    writer out = begin_request(produce::definition, 9, 41, "ferry");
    write(out, produce::request{.topic_data = {{.name = "t", .partition_data = {{.records = batch}}}}});
    out.finish_frame();

    std::vector<byte_view> pieces;
    out.append_pieces(pieces);
    ASSERT_EQ(pieces.size(), 3U);
    EXPECT_EQ(pieces[1].data(), batch.view().data());

    shared_bytes frame = out.flatten().slice(4);
    EXPECT_EQ(take_request_header(frame)->correlation_id, 41);
    reader in = open_request(produce::definition, 9, frame);
    EXPECT_EQ(decode<produce::request>(in)->topic_data[0].partition_data[0].records, batch);
}

TEST(uuids, are_written_as_kafka_writes_them) {
    uuid one;
    one.bytes.back() = 1;
    EXPECT_EQ(one.text(), "AAAAAAAAAAAAAAAAAAAAAQ");
    EXPECT_EQ(uuid::parse("MkU3OEVBNTcwNTJENDM2Qg")->text(), "MkU3OEVBNTcwNTJENDM2Qg");
    EXPECT_EQ(uuid::parse("too short"), std::nullopt);
}

}  // namespace
}  // namespace ferry::kafka::wire
