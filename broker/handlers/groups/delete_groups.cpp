#include "kafka/wire/delete_groups.hpp"

#include "broker/handlers/coordinators.hpp"
#include "broker/handlers/distinct.hpp"

namespace ferry::broker {
namespace {

task<outcome<>> delete_one_group(coordinators& node, caller sender, const std::string& id) {
    CO_TRY(sender.needs(acl_operation::remove, resource::group(id)));
    CO_TRY(co_await node.groups().decide(
        id, [&](group_table& table, group_step& step) { return table.delete_group(id, step); }));
    sender.changed(fmt::format("deleted group {}", id));
    co_return {};
}

task<wire::delete_groups::response> handle_delete_groups(coordinators& node, request_context& context,
                                                         const wire::delete_groups::request& request) {
    wire::delete_groups::response response;
    for (const std::string& id : distinct(request.groups_names)) {
        response.results.push_back({id, code_of(co_await delete_one_group(node, context.sender(), id))});
    }
    co_return response;
}

}  // namespace

void serve_delete_groups(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 0, .newest = 3}, node, handle_delete_groups);
}

}  // namespace ferry::broker
