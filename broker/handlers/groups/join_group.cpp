#include "kafka/wire/join_group.hpp"

#include "broker/handlers/coordinators.hpp"
#include "broker/handlers/groups/group_requests.hpp"

namespace ferry::broker {
namespace {

task<wire::join_group::response> handle_join_group(coordinators& node, request_context& context,
                                                   const wire::join_group::request& request) {
    if (const outcome<> allowed =
            context.sender().needs(acl_operation::read, resource::group(request.group_id));
        !allowed) {
        co_return {.error_code = allowed.error().code};
    }
    outcome<held_reply> reply = co_await node.groups().hold(
        request.group_id, [&](group_table& table, reply_ticket ticket, group_step& step) -> outcome<> {
            TRY(check_group_id(request.group_id));
            return table.join({request, context.version(), client_of(context), ticket}, step);
        });
    if (!reply) {
        co_return {.error_code = reply.error().code, .member_id = request.member_id};
    }
    co_return std::get<wire::join_group::response>(*std::move(reply));
}

}  // namespace

void serve_join_group(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 0, .newest = 9, .cancel_on_disconnect = true}, node, handle_join_group);
}

}  // namespace ferry::broker
