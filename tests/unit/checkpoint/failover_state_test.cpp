#include "checkpoint/failover/failover_state.hpp"

#include <gmock/gmock.h>

#include "checkpoint/failover/event_codec.hpp"

namespace ferry::checkpoint {
namespace {

using enum step_kind;

// Every event goes through the stored format.
class failover_log : public testing::Test {
protected:
    void append(const failover_event& event) {
        state.apply(++offset_, decode_event(encode_event(event)).value());
    }

    void begin(operation_kind kind, std::vector<step_kind> plan, bool is_whole = false) {
        append(operation_request{.kind = kind,
                                 .request_id = std::to_string(offset_),
                                 .runner = "one",
                                 .plan = std::move(plan),
                                 .is_whole = is_whole,
                                 .topics = {{"orders", "east.orders", "orders", 2}}});
    }

    void finish(step_kind step, std::string runner = "one") {
        append(progress_note{.operation = latest().number, .runner = std::move(runner), .step = {{step}}});
    }

    void end() { append(progress_note{.operation = latest().number, .runner = "one", .ends = wall_time{}}); }
    void cancel() { append(abandon_order{latest().number, operation_state::cancelled, "cancelled"}); }

    void fail_over(bool is_whole = false) {
        begin(operation_kind::forced, {promote}, is_whole);
        finish(promote);
        end();
    }

    void hand_over(std::int64_t key, opposite_note::kind asks = opposite_note::kind::hand_over) {
        append(opposite_note{.asks = asks, .key = key, .is_whole = true, .topics = {{"orders"}}});
    }

    void raise(const std::string& old_limit) {
        append(fence_note{.operation = latest().number,
                          .raised = {{"orders", fence_kind::size, {{"limit", old_limit}}}}});
    }

    [[nodiscard]] const operation& latest() const { return *state.operations().rbegin()->second; }

    failover_state state;

private:
    std::int64_t offset_ = 0;
};

TEST_F(failover_log, the_second_of_two_callers_starts_nothing) {
    begin(operation_kind::planned, {promote});
    begin(operation_kind::planned, {promote});
    EXPECT_EQ(state.operations().size(), 1);

    finish(promote);
    end();
    begin(operation_kind::planned, {promote});
    EXPECT_EQ(state.operations().size(), 1);
}

TEST_F(failover_log, a_late_hand_over_does_not_undo_the_forced_failover_that_overtook_it) {
    opposite_note failback{
        .asks = opposite_note::kind::hold, .key = 7, .is_whole = true, .topics = {{"orders"}}};
    failback.fences = {{"orders", fence_kind::size}};
    fail_over(true);
    append(failback);
    fail_over(true);

    failback.asks = opposite_note::kind::hand_over;
    append(failback);

    EXPECT_TRUE(state.was_handed(7));
    EXPECT_EQ(state.standing("orders").promoted_by, 2);
    EXPECT_FALSE(state.standing("orders").may_have_left);
    EXPECT_TRUE(state.is_rest_failed_over());
    hand_over(8);
    EXPECT_FALSE(state.is_failed_over("orders"));
}

TEST_F(failover_log, a_promotion_after_a_cancel_is_void) {
    begin(operation_kind::planned, {stop_lanes, promote});
    EXPECT_TRUE(state.is_stopped("orders"));
    finish(stop_lanes);
    cancel();
    finish(promote);

    EXPECT_FALSE(state.is_stopped("orders"));
    EXPECT_EQ(latest().current_step(), roll_back);
    end();
    EXPECT_TRUE(latest().is_active());
    finish(roll_back);
    end();
    EXPECT_EQ(latest().state, operation_state::cancelled);
}

TEST_F(failover_log, a_cancel_after_the_promotion_is_void) {
    begin(operation_kind::planned, {promote, grant});
    finish(promote);
    cancel();

    EXPECT_TRUE(state.is_failed_over("orders"));
    EXPECT_FALSE(state.is_stopped("payments"));
    EXPECT_EQ(latest().current_step(), grant);
}

TEST_F(failover_log, steps_count_only_in_their_turn_and_from_the_runner) {
    begin(operation_kind::planned, {drain, promote});
    finish(promote);
    finish(drain, "two");
    EXPECT_THAT(latest().steps, testing::IsEmpty());

    append(claim_order{1, "two", latest().last_heard});
    append(claim_order{1, "three", latest().last_heard - 1});
    finish(drain, "one");
    finish(drain, "two");
    finish(drain, "two");
    EXPECT_EQ(latest().steps.size(), 1);
    EXPECT_EQ(latest().runner, "two");
}

TEST_F(failover_log, a_forced_failover_inherits_the_fence_with_the_settings_from_before_it) {
    begin(operation_kind::planned, {fence, promote});
    raise("1000000");
    fail_over();
    raise("78");

    EXPECT_EQ(state.find(1)->state, operation_state::cancelled);
    EXPECT_EQ(state.fence_of("orders")->operation, 2);
    EXPECT_EQ(state.fence_of("orders")->settings.at("limit"), "1000000");
}

TEST_F(failover_log, a_late_note_neither_raises_nor_revives_a_fence) {
    begin(operation_kind::planned, {fence, promote});
    raise("1");
    cancel();
    for (const fence_phase phase :
         {fence_phase::lifting, fence_phase::up, fence_phase::down, fence_phase::up}) {
        append(fence_note{.operation = 1, .topics = {"orders"}, .phase = phase});
    }
    raise("2");

    EXPECT_FALSE(state.fence_of("orders")->may_stand());
}

TEST_F(failover_log, a_hand_over_reinstates_the_flow_once) {
    fail_over(true);
    EXPECT_TRUE(state.is_stopped("made-later"));
    hand_over(7);
    EXPECT_FALSE(state.is_stopped("orders") || state.is_stopped("made-later"));

    fail_over(true);
    hand_over(7);
    EXPECT_TRUE(state.is_stopped("orders"));
}

TEST_F(failover_log, a_hand_over_that_is_taken_back_leaves_the_flow_failed_over) {
    fail_over(true);
    hand_over(7);
    hand_over(7, opposite_note::kind::take_back);

    EXPECT_TRUE(state.is_failed_over("orders") && state.is_failed_over("made-later"));
}

TEST_F(failover_log, a_topic_whose_failback_was_not_handed_over_can_be_forced_over_once_more) {
    fail_over();
    append(opposite_note{.asks = opposite_note::kind::hold,
                         .key = 7,
                         .topics = {{"orders"}},
                         .fences = {{"orders", fence_kind::size}}});

    fail_over();
    fail_over();

    EXPECT_EQ(state.operations().size(), 2);
    EXPECT_EQ(state.standing("orders").promoted_by, 2);
    EXPECT_FALSE(state.standing("orders").is_held);
}

TEST_F(failover_log, a_hold_that_comes_after_its_release_is_void) {
    hand_over(7, opposite_note::kind::release);
    hand_over(7, opposite_note::kind::hold);
    EXPECT_FALSE(state.standing("orders").is_held);
    hand_over(8, opposite_note::kind::hold);
    EXPECT_TRUE(state.standing("orders").is_held);
}

TEST_F(failover_log, a_recount_is_answered_only_by_a_count_that_began_after_it) {
    fail_over();
    append(recount_order{});
    append(stranded_note{.as_of = 4, .topics = {"orders"}});
    EXPECT_TRUE(state.wants_recount());

    append(stranded_note{
        .as_of = 6, .topics = {"orders"}, .partitions = {{.source = {"orders", 1}, .stranded = 9}}});
    append(stranded_note{.as_of = 5, .topics = {"orders"}});
    EXPECT_FALSE(state.wants_recount());
    EXPECT_EQ(state.stranded_in("orders"), 9);
}

TEST_F(failover_log, old_operations_are_forgotten_unless_a_topic_is_failed_over_by_them) {
    fail_over();
    for (std::size_t count = 0; count < 2 * operations_kept_max; ++count) {
        begin(operation_kind::rescue, {});
        end();
    }

    EXPECT_EQ(state.operations().size(), operations_kept_max + 1);
    EXPECT_NE(state.find(1), nullptr);
}

TEST(failover_event, bytes_that_are_none_are_refused) {
    EXPECT_FALSE(decode_event("\xff\xff\xff").has_value());
    EXPECT_FALSE(decode_event("").has_value());
}

}  // namespace
}  // namespace ferry::checkpoint
