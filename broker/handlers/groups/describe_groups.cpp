#include "kafka/wire/describe_groups.hpp"

#include "broker/handlers/coordinators.hpp"
#include "broker/handlers/distinct.hpp"

namespace ferry::broker {
namespace {

wire::describe_groups::response_group describe_classic_group(group_table& table, const std::string& id,
                                                             std::int16_t version) {
    const group* known = table.find(id);
    if (known != nullptr && known->classic() != nullptr) {
        return known->classic()->describe();
    }
    wire::describe_groups::response_group dead{.group_id = id, .group_state = "Dead"};
    if (version >= 6) {
        dead.error_code = error_code::group_id_not_found;
        dead.error_message =
            fmt::format("Group {} {}.", id, known == nullptr ? "not found" : "is not a classic group");
    }
    return dead;
}

task<wire::describe_groups::response> handle_describe_groups(coordinators& node, request_context& context,
                                                             const wire::describe_groups::request& request) {
    wire::describe_groups::response response;
    for (const std::string& id : distinct(request.groups)) {
        if (const outcome<> allowed = context.sender().needs(acl_operation::describe, resource::group(id));
            !allowed) {
            response.groups.push_back({.error_code = allowed.error().code, .group_id = id});
            continue;
        }
        const auto described = co_await node.groups().decide(id, [&](group_table& table, group_step&) {
            return outcome<wire::describe_groups::response_group>{
                describe_classic_group(table, id, context.version())};
        });
        auto& added = response.groups.emplace_back(described.value_or(
            wire::describe_groups::response_group{.error_code = code_of(described), .group_id = id}));
        if (request.include_authorized_operations && added.error_code == error_code::none) {
            added.authorized_operations = context.sender().operations_on(resource::group(id));
        }
    }
    co_return response;
}

}  // namespace

void serve_describe_groups(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 0, .newest = 6}, node, handle_describe_groups);
}

}  // namespace ferry::broker
