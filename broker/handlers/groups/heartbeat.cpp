#include "kafka/wire/heartbeat.hpp"

#include "broker/handlers/coordinators.hpp"
#include "broker/handlers/groups/group_requests.hpp"

namespace ferry::broker {
namespace {

task<wire::heartbeat::response> handle_heartbeat(coordinators& node, request_context& context,
                                                 const wire::heartbeat::request& request) {
    if (const outcome<> allowed =
            context.sender().needs(acl_operation::read, resource::group(request.group_id));
        !allowed) {
        co_return {.error_code = allowed.error().code};
    }
    const error_code code = code_of(co_await node.groups().decide(
        request.group_id, [&](group_table& table, group_step& step) -> outcome<> {
            TRY(check_group_id(request.group_id));
            return table.heartbeat(request, step);
        }));
    // The member's session starts afresh after the load, so it need not know.
    co_return {.error_code = code == error_code::coordinator_load_in_progress ? error_code::none : code};
}

}  // namespace

void serve_heartbeat(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 0, .newest = 4}, node, handle_heartbeat);
}

}  // namespace ferry::broker
