#include "kafka/wire/find_coordinator.hpp"

#include "broker/handlers/coordinators.hpp"

namespace ferry::broker {
namespace {

enum class coordinator_kind : std::int8_t { group, transaction };

task<outcome<broker_info>> locate_coordinator(coordinators& node, caller sender, coordinator_kind kind,
                                              const std::string& key) {
    switch (kind) {
        case coordinator_kind::group:
            CO_TRY(sender.needs(acl_operation::describe, resource::group(key)));
            co_return co_await node.groups().coordinator_of(key);
        case coordinator_kind::transaction:
            CO_TRY(sender.needs(acl_operation::describe, resource::transactional_id(key)));
            co_return co_await node.transactions().coordinator_of(key);
    }
    co_return refuse(error_code::invalid_request);
}

task<wire::find_coordinator::response_coordinator> describe_coordinator(coordinators& node,
                                                                        request_context& context,
                                                                        coordinator_kind kind,
                                                                        const std::string& key) {
    const outcome<broker_info> found = co_await locate_coordinator(node, context.sender(), kind, key);
    const address* where = found ? found->address_for(context.listener_name()) : nullptr;
    if (where == nullptr) {
        const error_code code = found ? error_code::coordinator_not_available : found.error().code;
        co_return {.key = key, .node_id = -1, .port = -1, .error_code = code};
    }
    co_return {.key = key, .node_id = found->id, .host = where->host, .port = where->port};
}

task<wire::find_coordinator::response> handle_find_coordinator(
    coordinators& node, request_context& context, const wire::find_coordinator::request& request) {
    const coordinator_kind kind{request.key_type};
    if (context.version() < 4) {
        const auto only = co_await describe_coordinator(node, context, kind, request.key);
        co_return {
            .error_code = only.error_code, .node_id = only.node_id, .host = only.host, .port = only.port};
    }
    wire::find_coordinator::response response;
    for (const std::string& key : request.coordinator_keys) {
        response.coordinators.push_back(co_await describe_coordinator(node, context, kind, key));
    }
    co_return response;
}

}  // namespace

void serve_find_coordinator(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 0, .newest = 6}, node, handle_find_coordinator);
}

}  // namespace ferry::broker
