#include "broker/groups/consumer/assignors.hpp"

#include <gmock/gmock.h>

namespace ferry::broker {
namespace {

using testing::ElementsAre;
using testing::SizeIs;

constexpr kafka::uuid left_topic{{1}};
constexpr kafka::uuid right_topic{{2}};

TEST(uniform_assignor, each_newcomer_takes_its_share_and_nothing_else_moves) {
    const partition_counts topics{{left_topic, 17}, {right_topic, 43}};
    std::vector<assignee> members;
    for (std::size_t count = 1; count <= 70; ++count) {
        members.push_back({{left_topic, right_topic}});
        const std::vector<partition_set> shares = assign_uniformly(members, topics);
        partition_set all;
        for (std::size_t i = 0; i < count; ++i) {
            EXPECT_THAT(shares[i].size(), testing::AnyOf(60 / count, 60 / count + 1));
            EXPECT_TRUE(i + 1 == count || std::ranges::includes(members[i].previous, shares[i])) << count;
            all.insert(shares[i].begin(), shares[i].end());
            members[i].previous = shares[i];
        }
        EXPECT_THAT(all, SizeIs(60));
    }
}

TEST(uniform_assignor, evens_out_across_unequal_subscriptions) {
    const std::vector<assignee> members{{{left_topic, right_topic}}, {{left_topic}}, {{}}};
    const auto shares = assign_uniformly(members, {{left_topic, 4}, {right_topic, 4}});
    EXPECT_THAT(shares, ElementsAre(SizeIs(4), SizeIs(4), SizeIs(0)));
    EXPECT_EQ(shares[0].begin()->topic, right_topic);
}

TEST(range_assignor, gives_a_member_the_same_partitions_of_equal_topics) {
    const std::vector<assignee> members(2, {{left_topic, right_topic}});
    EXPECT_THAT(
        assign_ranges(members, {{left_topic, 3}, {right_topic, 3}}),
        ElementsAre(partition_set{{left_topic, 0}, {left_topic, 1}, {right_topic, 0}, {right_topic, 1}},
                    partition_set{{left_topic, 2}, {right_topic, 2}}));
}

}  // namespace
}  // namespace ferry::broker
