#include "kafka/wire/describe_transactions.hpp"

#include "broker/handlers/coordinators.hpp"
#include "broker/handlers/distinct.hpp"

namespace ferry::broker {
namespace {

wire::describe_transactions::response_transaction describe_transaction(const caller& sender,
                                                                       const std::string& id,
                                                                       const transaction& state) {
    wire::describe_transactions::response_transaction described{
        .transactional_id = id,
        .transaction_state = std::string{name_of(state.phase)},
        .transaction_timeout_ms = static_cast<std::int32_t>(state.timeout.count()),
        .transaction_start_time_ms = state.started ? to_millis(*state.started) : -1,
        .producer_id = state.producer.id,
        .producer_epoch = state.producer.epoch};
    for (const topic_partition& partition : state.partitions) {
        if (!sender.may(acl_operation::describe, resource::topic(partition.topic))) {
            continue;
        }
        if (described.topics.empty() || described.topics.back().topic != partition.topic) {
            described.topics.push_back({partition.topic});
        }
        described.topics.back().partitions.push_back(partition.index);
    }
    return described;
}

task<wire::describe_transactions::response> handle_describe_transactions(
    coordinators& node, request_context& context, const wire::describe_transactions::request& request) {
    const caller sender = context.sender();
    wire::describe_transactions::response response;
    for (const std::string& id : distinct(request.transactional_ids)) {
        if (const outcome<> allowed = sender.needs(acl_operation::describe, resource::transactional_id(id));
            !allowed) {
            response.transaction_states.push_back(
                {.error_code = allowed.error().code, .transactional_id = id});
        } else if (const outcome<transaction> state = co_await node.transactions().describe(id)) {
            response.transaction_states.push_back(describe_transaction(sender, id, *state));
        } else {
            response.transaction_states.push_back({.error_code = state.error().code, .transactional_id = id});
        }
    }
    co_return response;
}

}  // namespace

void serve_describe_transactions(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 0, .newest = 0}, node, handle_describe_transactions);
}

}  // namespace ferry::broker
