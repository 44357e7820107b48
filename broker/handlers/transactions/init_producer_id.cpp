#include "kafka/wire/init_producer_id.hpp"

#include "broker/handlers/coordinators.hpp"
#include "broker/handlers/transactions/fencing_code.hpp"

namespace ferry::broker {
namespace {

outcome<> may_get_producer_id(const caller& sender, const std::optional<std::string>& transactional_id) {
    if (transactional_id) {
        return sender.needs(acl_operation::write, resource::transactional_id(*transactional_id));
    }
    // KIP-679: the right to write anywhere will do.
    if (sender.may(acl_operation::idempotent_write, resource::cluster()) || sender.may_write_some_topic()) {
        return {};
    }
    return sender.needs(acl_operation::idempotent_write, resource::cluster());
}

task<outcome<producer_identity>> identify_producer(transaction_coordinator& transactions, caller sender,
                                                   const wire::init_producer_id::request& request) {
    CO_TRY(may_get_producer_id(sender, request.transactional_id));
    const producer_identity current{request.producer_id, request.producer_epoch};
    if ((current.id == -1) != (current.epoch == -1)) {
        co_return refuse(error_code::invalid_request);
    }
    if (!request.transactional_id) {
        co_return co_await transactions.new_producer();
    }
    co_return co_await transactions.init(
        *request.transactional_id, {.timeout = std::chrono::milliseconds{request.transaction_timeout_ms},
                                    .current = current.id == -1 ? std::nullopt : std::optional{current}});
}

task<wire::init_producer_id::response> handle_init_producer_id(
    coordinators& node, request_context& context, const wire::init_producer_id::request& request) {
    const outcome<producer_identity> given =
        co_await identify_producer(node.transactions(), context.sender(), request);
    const producer_identity producer = given.value_or(producer_identity{});
    co_return {.error_code = for_client(code_of(given), context.version() >= 4),
               .producer_id = producer.id,
               .producer_epoch = producer.epoch};
}

}  // namespace

void serve_init_producer_id(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 0, .newest = 5}, node, handle_init_producer_id);
}

}  // namespace ferry::broker
