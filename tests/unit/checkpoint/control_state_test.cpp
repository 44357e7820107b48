#include "checkpoint/control_state.hpp"

#include <gtest/gtest.h>

namespace ferry::checkpoint {
namespace {

control_state after(std::initializer_list<decision> decisions) {
    control_state state;
    for (const decision& next : decisions) {
        state.apply(state.end(), next);
    }
    return state;
}

TEST(control_state, instances_that_start_together_follow_the_first_layout) {
    const control_state state = after({first_topics{{{"orders", 2}}}, flow_layout{2, "east"},
                                       first_topics{{{"later", 1}}}, flow_layout{8, "other"}});
    EXPECT_EQ(state.lanes(), 2);
    EXPECT_EQ(state.source_cluster_id(), "east");
    EXPECT_TRUE(state.existed_at_start("orders", 1));
    EXPECT_FALSE(state.existed_at_start("orders", 2));
    EXPECT_FALSE(state.existed_at_start("later", 0));
}

TEST(control_state, resuming_the_flow_resumes_its_topics) {
    EXPECT_TRUE(after({pause_order{"orders"}}).paused("orders"));
    EXPECT_FALSE(after({pause_order{"orders"}}).paused("other"));
    EXPECT_TRUE(after({pause_order{}}).paused("other"));
    EXPECT_FALSE(after({pause_order{"orders"}, pause_order{}, resume_order{}}).paused("orders"));
}

TEST(control_state, a_resume_releases_only_the_holds_before_it) {
    const control_state state = after({flow_layout{2, "east"}, resume_order{"orders"}});
    EXPECT_TRUE(state.resumed_since("orders", 1));
    EXPECT_FALSE(state.resumed_since("orders", state.end()));
    EXPECT_FALSE(state.resumed_since("other", 1));
}

TEST(control_state, only_a_resume_that_names_a_cluster_accepts_it) {
    EXPECT_EQ(after({flow_layout{2, "east"}, resume_order{}}).source_cluster_id(), "east");
    EXPECT_EQ(after({flow_layout{2, "east"}, resume_order{{}, "new"}}).source_cluster_id(), "new");
}

}  // namespace
}  // namespace ferry::checkpoint
