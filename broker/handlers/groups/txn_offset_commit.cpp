#include "kafka/wire/txn_offset_commit.hpp"

#include "broker/handlers/coordinators.hpp"
#include "broker/handlers/groups/commit_batch.hpp"

namespace ferry::broker {
namespace {

// What the transaction's coordinator said, as this version of the client understands it.
error_code translate_admission(error_code code, std::int16_t version) {
    switch (code) {
        case error_code::producer_fenced: return error_code::invalid_producer_epoch;
        case error_code::transaction_abortable: return version >= 4 ? code : error_code::invalid_txn_state;
        case error_code::concurrent_transactions:
            return version >= 5 ? code : error_code::coordinator_not_available;
        case error_code::not_coordinator:
        case error_code::coordinator_load_in_progress: return error_code::coordinator_not_available;
        default: return code;
    }
}

// KIP-890: offsets that came after their transaction's marker would stay pending, and block their group. So
// this ends only when the coordinator has the partition in an open transaction, and no marker came meanwhile.
task<outcome<>> admit_offsets(coordinators& node, group_shard& home,
                              const wire::txn_offset_commit::request& request, std::int16_t version) {
    CO_TRY_ASSIGN(const topic_partition where, co_await node.groups().partition_of(request.group_id));
    while (true) {
        const group_shard::marker_watch watch{home, request.producer_id};
        const error_code verdict = co_await node.gate().admit({.transactional_id = request.transactional_id,
                                                               .producer_id = request.producer_id,
                                                               .producer_epoch = request.producer_epoch,
                                                               .partition = where,
                                                               .add_partition = version >= 5});
        if (verdict != error_code::none) {
            co_return refuse(translate_admission(verdict, version));
        }
        if (!watch.saw_marker()) {
            co_return {};
        }
    }
}

task<outcome<>> commit_in_transaction(coordinators& node, const wire::txn_offset_commit::request& request,
                                      std::int16_t version, const offset_map& offsets) {
    CO_TRY_ASSIGN(const std::shared_ptr<group_shard> home, co_await node.groups().shard_of(request.group_id));
    CO_TRY(co_await admit_offsets(node, *home, request, version));
    const offset_caller committer{.member_id = request.member_id,
                                  .instance_id = request.group_instance_id,
                                  .generation = request.generation_id_or_member_epoch,
                                  .transactional = true,
                                  .knows_member_epochs = version >= 6};
    const outcome<> committed = home->apply(request.group_id, [&](group_table& table, group_step& step) {
        step.writer = {.id = request.producer_id,
                       .epoch = request.producer_epoch,
                       .base_sequence = 0,
                       .transactional = true};
        return table.commit(request.group_id, committer, offsets, step);
    });
    CO_TRY(co_await home->writer().settle());
    co_return committed;
}

outcome<> may_commit_in_transaction(const caller& sender, const wire::txn_offset_commit::request& request) {
    TRY(sender.needs(acl_operation::write, resource::transactional_id(request.transactional_id)));
    return sender.needs(acl_operation::read, resource::group(request.group_id));
}

task<wire::txn_offset_commit::response> handle_txn_offset_commit(
    coordinators& node, request_context& context, const wire::txn_offset_commit::request& request) {
    commit_batch<wire::txn_offset_commit::response> batch{
        request.topics, context.version() >= 6, node.context(), context.sender(),
        may_commit_in_transaction(context.sender(), request)};
    error_code code = error_code::none;
    if (batch.concerns_group()) {
        code = code_of(co_await commit_in_transaction(node, request, context.version(), batch.offsets()));
    }
    // Clients of that age do not retry on the other code (KAFKA-7296).
    if (code == error_code::coordinator_load_in_progress && context.version() < 2) {
        code = error_code::coordinator_not_available;
    }
    co_return std::move(batch).answer(code);
}

}  // namespace

void serve_txn_offset_commit(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 0, .newest = 6}, node, handle_txn_offset_commit);
}

}  // namespace ferry::broker
