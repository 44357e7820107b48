#include "kafka/wire/sync_group.hpp"

#include "broker/handlers/coordinators.hpp"
#include "broker/handlers/groups/group_requests.hpp"

namespace ferry::broker {
namespace {

task<wire::sync_group::response> handle_sync_group(coordinators& node, request_context& context,
                                                   const wire::sync_group::request& request) {
    if (context.version() >= 5 && (!request.protocol_type || !request.protocol_name)) {
        co_return {.error_code = error_code::inconsistent_group_protocol};
    }
    if (const outcome<> allowed =
            context.sender().needs(acl_operation::read, resource::group(request.group_id));
        !allowed) {
        co_return {.error_code = allowed.error().code};
    }
    outcome<held_reply> reply = co_await node.groups().hold(
        request.group_id, [&](group_table& table, reply_ticket ticket, group_step& step) -> outcome<> {
            TRY(check_group_id(request.group_id));
            return table.sync(request, ticket, step);
        });
    if (code_of(reply) == error_code::coordinator_load_in_progress) {
        // Clients do not expect that code here, and the rebalance did not survive the load anyway.
        co_return {.error_code = error_code::rebalance_in_progress};
    }
    if (!reply) {
        co_return {.error_code = reply.error().code};
    }
    co_return std::get<wire::sync_group::response>(*std::move(reply));
}

}  // namespace

void serve_sync_group(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 0, .newest = 5, .cancel_on_disconnect = true}, node, handle_sync_group);
}

}  // namespace ferry::broker
