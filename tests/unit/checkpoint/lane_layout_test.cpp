#include "checkpoint/lane_layout.hpp"

#include <gmock/gmock.h>

namespace ferry::checkpoint {
namespace {

lane_layout layout_of(std::initializer_list<std::int32_t> counts) {
    lane_layout layout;
    for (const std::int32_t count : counts) {
        layout.raise_to(count);
    }
    return layout;
}

// A change here would have two lanes adopt one partition after an upgrade.
TEST(lane_layout, a_first_lane_is_fnv_1a_plus_the_partition) {
    constexpr std::uint64_t fnv_1a_of_foobar = 0xbf9cf968;
    EXPECT_EQ(layout_of({61}).lane_of({"foobar", 0}), fnv_1a_of_foobar % 61);
    EXPECT_EQ(layout_of({61}).lane_of({"foobar", 5}), (fnv_1a_of_foobar + 5) % 61);
}

TEST(lane_layout, a_raise_moves_partitions_only_to_the_new_lanes_and_gives_those_their_share) {
    std::map<std::int32_t, int> sizes;
    for (std::int32_t partition = 0; partition < 60; ++partition) {
        const std::int32_t before = layout_of({2, 3}).lane_of({"orders", partition});
        const std::int32_t after = layout_of({2, 3, 5}).lane_of({"orders", partition});
        EXPECT_TRUE(after == before || after >= 3) << partition;
        ++sizes[after];
    }
    EXPECT_THAT(sizes, testing::AllOf(testing::SizeIs(5), testing::Each(testing::Pair(testing::_, 12))));
}

TEST(lane_layout, knows_the_raise_that_added_each_lane_and_is_never_lowered) {
    const lane_layout layout = layout_of({2, 4, 3, 6});
    EXPECT_EQ(layout.before_birth_of(1).lanes(), 0);
    EXPECT_EQ(layout.at_birth_of(1).lanes(), 2);
    EXPECT_EQ(layout.before_birth_of(3).lanes(), 2);
    EXPECT_EQ(layout.at_birth_of(3).lanes(), 4);
    EXPECT_EQ(layout.before_birth_of(4).lanes(), 4);
    EXPECT_EQ(layout.at_birth_of(4).lanes(), 6);
}

}  // namespace
}  // namespace ferry::checkpoint
