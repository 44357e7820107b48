#include "kafka/wire/end_txn.hpp"

#include "broker/handlers/coordinators.hpp"
#include "broker/handlers/transactions/fencing_code.hpp"

namespace ferry::broker {
namespace {

// As in Kafka, the answer comes once the decision is durable, and the markers follow.
task<wire::end_txn::response> handle_end_txn(coordinators& node, request_context& context,
                                             const wire::end_txn::request& request) {
    if (const outcome<> allowed = context.sender().needs(
            acl_operation::write, resource::transactional_id(request.transactional_id));
        !allowed) {
        co_return {.error_code = allowed.error().code};
    }
    const outcome<producer_identity> ended = co_await node.transactions().end(
        request.transactional_id,
        {.producer = {request.producer_id, request.producer_epoch},
         .commit = request.committed,
         .protocol = context.version() >= 5 ? transaction_protocol::epoch_per_transaction
                                            : transaction_protocol::epoch_per_session});
    const producer_identity next = ended.value_or(producer_identity{});
    co_return {.error_code = for_client(code_of(ended), context.version() >= 2),
               .producer_id = next.id,
               .producer_epoch = next.epoch};
}

}  // namespace

void serve_end_txn(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 0, .newest = 5}, node, handle_end_txn);
}

}  // namespace ferry::broker
