#include "replicator/origins/origin_rules.hpp"

#include <gtest/gtest.h>

namespace ferry::replicator {
namespace {

using enum origin_verdict::kind;

// A flow from `from` that writes "orders" with producer id 7.
std::vector<inbound_flow> flow_from(const std::string& from, checkpoint::copy_origin origin) {
    auto control = std::make_shared<checkpoint::control_state>();
    control->apply(0, checkpoint::flow_layout{1, from});
    control->apply(1, checkpoint::copies_note{{{"orders", std::move(origin)}}});
    control->apply(2, checkpoint::producer_note{7});
    return {{"__ferry.inbound", control}};
}

const crossing b_to_a{"b", "a", "whatever"};

TEST(origin_rules, a_copy_is_not_sent_to_a_cluster_that_it_has_passed) {
    EXPECT_EQ(judge_origin("orders", false, b_to_a, flow_from("c", {false, {"a", "c"}})).is, skip);
    EXPECT_EQ(judge_origin("other", false, b_to_a, flow_from("c", {false, {"a", "c"}})).is, carry);
}

TEST(origin_rules, a_chain_passes_the_origins_on) {
    const origin_verdict verdict = judge_origin("orders", false, b_to_a, flow_from("c", {false, {"c", "d"}}));
    EXPECT_EQ(verdict.is, carry);
    EXPECT_EQ(verdict.origin.clusters, (std::set<std::string>{"b", "c", "d"}));
}

TEST(origin_rules, with_unchanged_names_only_a_direct_pair_can_be_told_apart) {
    EXPECT_EQ(judge_origin("orders", true, b_to_a, flow_from("a", {true, {"a"}})).is, carry);
    EXPECT_EQ(judge_origin("orders", false, b_to_a, flow_from("a", {true, {"a"}})).is, refuse);
    EXPECT_EQ(judge_origin("orders", true, b_to_a, flow_from("c", {true, {"a", "c"}})).is, refuse);
}

TEST(origin_rules, only_the_producers_of_a_flow_from_the_target_are_skipped) {
    EXPECT_TRUE(came_from("a", 7, flow_from("a", {})));
    EXPECT_FALSE(came_from("a", 8, flow_from("a", {})));
    EXPECT_FALSE(came_from("a", 7, flow_from("c", {})));
}

}  // namespace
}  // namespace ferry::replicator
