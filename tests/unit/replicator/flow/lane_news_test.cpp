#include "replicator/flow/lane_news.hpp"

#include <gmock/gmock.h>

namespace ferry::replicator {
namespace {

class lane_news_test : public testing::Test {
protected:
    lane_news_test() {
        const partition_status first{.topic = "orders",
                                     .target_topic = "east.orders",
                                     .position = 0,
                                     .lag_records = 0,
                                     .lag_seconds = 1,
                                     .retention_headroom_seconds = 100};
        partition_status second{.topic = "orders", .target_topic = "east.orders", .partition = 1};
        second.halted = {cause::retention, "\xff"};
        const bulletin posted{
            .instance = "other",
            .lanes = {{.has_read_journal = true, .partitions = {first, second}}, {.lane = {.index = 9}}},
            .groups = {{{.name = "billing", .target_lag_records = 4, .checkpoint_age_seconds = 2}}},
        };
        news.hear(decode_bulletin(encode_bulletin(posted)).value(), instant{}, 2);
    }

    bulletin after(duration age) {
        return news.complete({.instance = "self", .lanes = {{.lane = {.index = 1}}}}, instant{} + age, 2);
    }

    lane_news news;
};

TEST_F(lane_news_test, another_instances_report_arrives_with_the_unknown_still_unknown) {
    const bulletin whole = after(0s);
    ASSERT_EQ(whole.lanes.size(), 2);
    EXPECT_EQ(whole.lanes[0].lane.instance, "other");
    EXPECT_FALSE(whole.lanes[0].lane.is_here);
    EXPECT_TRUE(whole.lanes[1].lane.is_here);
    EXPECT_EQ(whole.lanes[0].partitions.at(0).lag_records, 0);
    const partition_status& halted = whole.lanes[0].partitions.at(1);
    EXPECT_EQ(halted.target_topic, "east.orders");
    EXPECT_EQ(halted.halted.value().explanation, "\xff");
    EXPECT_EQ(halted.lag_seconds, std::nullopt);
    EXPECT_EQ(whole.groups.groups.at(0).target_lag_records, 4);
}

TEST_F(lane_news_test, silence_adds_to_the_lag_and_then_becomes_a_problem) {
    EXPECT_EQ(after(3s).lanes[0].partitions[0].lag_seconds, 4);
    EXPECT_EQ(after(3s).lanes[0].partitions[0].retention_headroom_seconds, 97);
    EXPECT_EQ(after(3s).groups.groups[0].checkpoint_age_seconds, 5);
    EXPECT_EQ(after(3s).lanes[0].lane.problem, std::nullopt);

    EXPECT_EQ(after(20s).lanes[0].partitions[0].lag_records, std::nullopt);
    EXPECT_EQ(after(20s).lanes[0].lane.problem, "no instance has reported on it for 20 s");
}

TEST(bulletin, nonsense_is_no_bulletin) {
    EXPECT_FALSE(decode_bulletin("\xff\xff"));
}

}  // namespace
}  // namespace ferry::replicator
