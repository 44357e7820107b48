#include "replicator/flow/lane_assignment.hpp"

#include <gmock/gmock.h>

namespace ferry::replicator {
namespace {

TEST(lane_assignment, a_lane_is_released_in_one_round_and_given_in_the_next) {
    const shares_by_member first = assign_lanes(4, {{"new", {}}, {"old", {{0, 1, 2, 3}}}});
    EXPECT_EQ(first, (shares_by_member{{"new", {{}, 1}}, {"old", {{0, 1}, 1}}}));
    EXPECT_EQ(assign_lanes(4, first), (shares_by_member{{"new", {{2, 3}, 0}}, {"old", {{0, 1}, 0}}}));
}

TEST(lane_assignment, a_spare_instance_takes_nothing_from_a_balanced_group) {
    const shares_by_member claims{{"a", {}}, {"b", {{1}}}, {"c", {{0}}}};
    EXPECT_EQ(assign_lanes(2, claims), claims);
}

TEST(lane_assignment, instances_that_both_began_alone_split_the_lanes) {
    EXPECT_EQ(assign_lanes(2, {{"a", {{0, 1}}}, {"b", {{0, 1}}}}),
              (shares_by_member{{"a", {{0}}}, {"b", {{1}}}}));
}

TEST(lane_assignment, a_survivor_takes_a_dead_instances_lanes_at_once) {
    EXPECT_EQ(assign_lanes(3, {{"a", {{1}}}}), (shares_by_member{{"a", {{0, 1, 2}}}}));
}

TEST(lane_assignment, a_share_survives_the_wire_and_nonsense_gives_no_lanes) {
    EXPECT_EQ(decode_share(encode_share({{0, 2, 9}, 5, 3, 4}), 4), (lane_share{{0, 2}, 5, 3, 4}));
    EXPECT_EQ(decode_share({}, 4), lane_share{});
    EXPECT_EQ(decode_share(shared_bytes::copy_of("some consumer's subscription"), 4), lane_share{});
}

}  // namespace
}  // namespace ferry::replicator
