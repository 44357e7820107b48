#include "kafka/wire/leave_group.hpp"

#include "broker/handlers/coordinators.hpp"
#include "broker/handlers/groups/group_requests.hpp"

namespace ferry::broker {
namespace {

task<wire::leave_group::response> handle_leave_group(coordinators& node, request_context& context,
                                                     const wire::leave_group::request& request) {
    if (const outcome<> allowed =
            context.sender().needs(acl_operation::read, resource::group(request.group_id));
        !allowed) {
        co_return {.error_code = allowed.error().code};
    }
    const bool batched = context.version() >= 3;
    const std::vector<wire::leave_group::request_member> only{{request.member_id}};
    wire::leave_group::response response;
    const outcome<> handled = co_await node.groups().decide(
        request.group_id, [&](group_table& table, group_step& step) -> outcome<> {
            TRY(check_group_id(request.group_id));
            for (const auto& member : batched ? request.members : only) {
                const outcome<> left =
                    table.leave(request.group_id, member.member_id, member.group_instance_id, step);
                response.members.push_back({member.member_id, member.group_instance_id, code_of(left)});
            }
            return {};
        });
    if (!handled) {
        co_return {.error_code = handled.error().code};
    }
    if (!batched) {
        response.error_code = response.members.front().error_code;
    }
    co_return response;
}

}  // namespace

void serve_leave_group(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 0, .newest = 5}, node, handle_leave_group);
}

}  // namespace ferry::broker
