#include "replicator/check/durability.hpp"

#include <gmock/gmock.h>

namespace ferry::test {
namespace {

std::vector<std::string> weaknesses(std::optional<std::int64_t> replicas, const char* in_sync,
                                    const char* unclean = "false") {
    return replicator::durability_weaknesses(
        replicas, {{{"min.insync.replicas", {in_sync}}, {"unclean.leader.election.enable", {unclean}}}});
}

TEST(durability, each_way_to_lose_an_acknowledged_record_is_named) {
    const auto only = [](const char* words) { return testing::ElementsAre(testing::HasSubstr(words)); };
    EXPECT_THAT(weaknesses(3, "2"), testing::IsEmpty());
    EXPECT_THAT(weaknesses(std::nullopt, "1"), testing::IsEmpty());
    EXPECT_THAT(weaknesses(1, "1"), only("one replica"));
    EXPECT_THAT(weaknesses(3, "1"), only("min.insync.replicas=1"));
    EXPECT_THAT(weaknesses(1, "2"), only("factor of 1 is below min.insync.replicas of 2"));
    EXPECT_THAT(weaknesses(3, "2", "true"), only("unclean"));
}

TEST(durability, a_lone_broker_with_kafkas_defaults_cannot_have_transactions) {
    const replicator::topic_configs broker{{{replicator::transaction_log_replicas, {"3"}}}};
    const auto judge = [&](bool exists, std::size_t brokers) {
        return judge_internal_topic(broker, replicator::transaction_log_replicas, exists, brokers);
    };
    EXPECT_EQ(judge(false, 1).value().level, replicator::verdict::problem);
    EXPECT_FALSE(judge(true, 2));
    EXPECT_FALSE(judge(false, 3));
}

}  // namespace
}  // namespace ferry::test
