#include "broker/transactions/transaction.hpp"

#include <gmock/gmock.h>

#include "broker/transactions/transaction_records.hpp"

namespace ferry::broker {
namespace {

using phase = transaction_phase;

class transaction_rules : public testing::Test {
protected:
    transaction_rules() { EXPECT_EQ(init(), (producer_identity{100, 0})); }

    outcome<producer_identity> init(std::optional<producer_identity> current = {}) {
        return state.init({60s, current}, state.needs_fresh_id() ? next_id++ : -1, now);
    }

    error_code add(producer_identity sender) { return code_of(state.add(sender, {&orders, 1}, now)); }

    outcome<producer_identity> end_old(producer_identity sender, bool commit) {
        return state.end({sender, commit}, -1, now);
    }

    outcome<producer_identity> end_new(producer_identity sender, bool commit) {
        return state.end({sender, commit, transaction_protocol::epoch_per_transaction}, next_id, now);
    }

    const topic_partition orders{"orders", 0};
    const producer_identity first{100, 0};
    const wall_time now = wall_time_from_millis(1000);
    std::int64_t next_id = 100;
    transaction state;
};

TEST_F(transaction_rules, a_commit_is_prepared_then_completed_and_may_be_repeated) {
    add(first);
    EXPECT_EQ(end_old(first, true), first);
    EXPECT_EQ(add(first), error_code::concurrent_transactions);
    EXPECT_EQ(code_of(end_old(first, true)), error_code::concurrent_transactions);
    EXPECT_EQ(code_of(end_old(first, false)), error_code::invalid_txn_state);

    state.complete(now);
    EXPECT_EQ(end_old(first, true), first);
    EXPECT_EQ(code_of(end_old(first, false)), error_code::invalid_txn_state);
    EXPECT_EQ(state.phase, phase::complete_commit);
}

TEST_F(transaction_rules, only_added_partitions_of_the_open_transaction_may_be_written) {
    EXPECT_EQ(code_of(state.verify(first, orders)), error_code::transaction_abortable);
    add(first);
    EXPECT_TRUE(state.verify(first, orders));
    EXPECT_EQ(code_of(state.verify(first, {"orders", 1})), error_code::transaction_abortable);
    EXPECT_EQ(code_of(state.verify({100, 1}, orders)), error_code::producer_fenced);
    EXPECT_EQ(code_of(state.verify({7, 0}, orders)), error_code::invalid_producer_id_mapping);

    EXPECT_TRUE(end_old(first, false));
    state.complete(now);
    EXPECT_EQ(code_of(state.verify(first, orders)), error_code::transaction_abortable);
}

TEST_F(transaction_rules, a_successor_aborts_the_open_transaction_and_fences_its_producer) {
    add(first);
    EXPECT_EQ(code_of(init()), error_code::concurrent_transactions);
    EXPECT_EQ(state.phase, phase::prepare_abort);
    state.complete(now);

    EXPECT_EQ(init(), (producer_identity{100, 2}));
    EXPECT_EQ(add(first), error_code::producer_fenced);
    EXPECT_EQ(code_of(end_old(first, true)), error_code::producer_fenced);
    EXPECT_EQ(code_of(init(first)), error_code::producer_fenced);
}

TEST_F(transaction_rules, a_fenced_producer_cannot_abort_its_successors_transaction) {
    const producer_identity second = *init();
    add(second);
    EXPECT_EQ(code_of(init(first)), error_code::producer_fenced);
    EXPECT_EQ(state.phase, phase::ongoing);
}

TEST_F(transaction_rules, a_producer_whose_transaction_timed_out_recovers_with_its_old_epoch) {
    add(first);
    state.fence(now);
    state.complete(now);
    EXPECT_EQ(code_of(end_old(first, true)), error_code::producer_fenced);
    EXPECT_EQ(init(first), (producer_identity{100, 1}));
}

TEST_F(transaction_rules, a_repeated_recovery_gets_the_same_epoch) {
    EXPECT_EQ(init(first), (producer_identity{100, 1}));
    EXPECT_EQ(init(first), (producer_identity{100, 1}));
}

TEST_F(transaction_rules, with_kip_890_a_late_end_or_write_cannot_touch_the_next_transaction) {
    add(first);
    const producer_identity second = *end_new(first, true);
    EXPECT_EQ(second, (producer_identity{100, 1}));
    state.complete(now);
    EXPECT_EQ(end_new(first, true), second);
    EXPECT_EQ(code_of(end_new(first, false)), error_code::invalid_txn_state);

    add(second);
    EXPECT_EQ(code_of(end_new(first, true)), error_code::producer_fenced);
    EXPECT_EQ(add(first), error_code::producer_fenced);
    EXPECT_EQ(state.phase, phase::ongoing);
}

TEST_F(transaction_rules, with_kip_890_nothing_can_be_aborted_but_not_committed) {
    EXPECT_EQ(code_of(end_new(first, true)), error_code::invalid_txn_state);
    EXPECT_EQ(code_of(end_old(first, false)), error_code::invalid_txn_state);
    EXPECT_EQ(end_new(first, false), (producer_identity{100, 1}));
}

TEST_F(transaction_rules, the_last_epoch_ends_with_markers_under_the_old_id_and_goes_on_under_a_new_one) {
    const producer_identity last = state.producer = {100, INT16_MAX - 1};
    add(last);
    EXPECT_EQ(end_new(last, true), (producer_identity{101, 0}));
    EXPECT_EQ(state.producer, (producer_identity{100, INT16_MAX}));
    state.complete(now);
    EXPECT_EQ(end_new(last, true), (producer_identity{101, 0}));
    EXPECT_EQ(add({101, 0}), error_code::none);
}

TEST_F(transaction_rules, a_time_out_in_the_last_epoch_leads_to_a_new_id_and_never_overflows) {
    const producer_identity last = state.producer = {100, INT16_MAX - 1};
    add(last);
    state.fence(now);
    state.complete(now);
    EXPECT_EQ(add({100, INT16_MAX}), error_code::producer_fenced);
    EXPECT_EQ(init(last), (producer_identity{101, 0}));
    EXPECT_EQ(init(last), (producer_identity{101, 0}));
}

TEST_F(transaction_rules, survives_its_record) {
    state.producer.epoch = INT16_MAX - 1;
    add(state.producer);
    EXPECT_TRUE(end_new(state.producer, true));
    const state_record record = transaction_record("payments", state);
    state.last_epoch = -1;
    EXPECT_EQ(read_transactional_id(record.key.view()), "payments");
    EXPECT_EQ(read_transaction(record.value->view()), state);
}

}  // namespace
}  // namespace ferry::broker
