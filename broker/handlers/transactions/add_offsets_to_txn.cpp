#include "kafka/wire/add_offsets_to_txn.hpp"

#include "broker/handlers/coordinators.hpp"
#include "broker/handlers/transactions/fencing_code.hpp"

namespace ferry::broker {
namespace {

task<outcome<>> add_group_partition(coordinators& node, caller sender,
                                    const wire::add_offsets_to_txn::request& request) {
    CO_TRY(sender.needs(acl_operation::write, resource::transactional_id(request.transactional_id)));
    CO_TRY(sender.needs(acl_operation::read, resource::group(request.group_id)));
    CO_TRY_ASSIGN(const topic_partition where, co_await node.groups().partition_of(request.group_id));
    co_return co_await node.transactions().add(request.transactional_id,
                                               {request.producer_id, request.producer_epoch}, {&where, 1});
}

task<wire::add_offsets_to_txn::response> handle_add_offsets_to_txn(
    coordinators& node, request_context& context, const wire::add_offsets_to_txn::request& request) {
    co_return {.error_code =
                   for_client(code_of(co_await add_group_partition(node, context.sender(), request)),
                              context.version() >= 2)};
}

}  // namespace

void serve_add_offsets_to_txn(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 0, .newest = 4}, node, handle_add_offsets_to_txn);
}

}  // namespace ferry::broker
