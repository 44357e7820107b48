#include "kafka/wire/consumer_group_describe.hpp"

#include "broker/handlers/coordinators.hpp"
#include "broker/handlers/distinct.hpp"
#include "broker/handlers/groups/group_requests.hpp"

namespace ferry::broker {
namespace {

outcome<wire::consumer_group_describe::response_group> describe_consumer_group(group_table& table,
                                                                               const std::string& id,
                                                                               const cluster_image& cluster) {
    TRY(check_group_id(id));
    const group* known = table.find(id);
    if (known == nullptr || known->consumer() == nullptr) {
        // On this code the admin client tries DescribeGroups.
        return refuse(error_code::group_id_not_found, "Group {} {}.", id,
                      known == nullptr ? "not found" : "is not a consumer group");
    }
    return known->consumer()->describe(cluster);
}

task<outcome<wire::consumer_group_describe::response_group>> describe_for(coordinators& node, caller sender,
                                                                          const std::string& id) {
    CO_TRY(sender.needs(acl_operation::describe, resource::group(id)));
    CO_TRY_ASSIGN(auto described,
                  co_await node.groups().decide(id, [&](group_table& table, group_step& step) {
                      return describe_consumer_group(table, id, step.cluster);
                  }));
    for (const auto& member : described.members) {
        for (const auto& topic : member.assignment.topic_partitions) {
            CO_TRY(sender.needs(acl_operation::describe, resource::topic(topic.topic_name)));
        }
        for (const auto& topic : member.target_assignment.topic_partitions) {
            CO_TRY(sender.needs(acl_operation::describe, resource::topic(topic.topic_name)));
        }
    }
    co_return described;
}

task<wire::consumer_group_describe::response> handle_consumer_group_describe(
    coordinators& node, request_context& context, const wire::consumer_group_describe::request& request) {
    wire::consumer_group_describe::response response;
    for (const std::string& id : distinct(request.group_ids)) {
        auto described = co_await describe_for(node, context.sender(), id);
        if (!described) {
            response.groups.push_back({.error_code = described.error().code,
                                       .error_message = message_of(described.error()),
                                       .group_id = id});
            continue;
        }
        if (request.include_authorized_operations) {
            described->authorized_operations = context.sender().operations_on(resource::group(id));
        }
        response.groups.push_back(*std::move(described));
    }
    co_return response;
}

}  // namespace

void serve_consumer_group_describe(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 0, .newest = 1}, node, handle_consumer_group_describe);
}

}  // namespace ferry::broker
