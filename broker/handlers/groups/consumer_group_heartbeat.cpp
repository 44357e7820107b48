#include "kafka/wire/consumer_group_heartbeat.hpp"

#include "broker/groups/consumer/heartbeat_rules.hpp"
#include "broker/handlers/coordinators.hpp"
#include "broker/handlers/groups/group_requests.hpp"

namespace ferry::broker {
namespace {

task<outcome<wire::consumer_group_heartbeat::response>> answer_heartbeat(
    coordinators& node, request_context& context, const wire::consumer_group_heartbeat::request& request) {
    CO_TRY(context.sender().needs(acl_operation::read, resource::group(request.group_id)));
    for (const std::string& topic : request.subscribed_topic_names.value_or(std::vector<std::string>{})) {
        CO_TRY(context.sender().needs(acl_operation::describe, resource::topic(topic)));
    }
    CO_TRY(check_heartbeat(request, context.version()));
    co_return co_await node.groups().decide(request.group_id, [&](group_table& table, group_step& step) {
        return table.consumer_heartbeat(request, client_of(context), step);
    });
}

task<wire::consumer_group_heartbeat::response> handle_consumer_group_heartbeat(
    coordinators& node, request_context& context, const wire::consumer_group_heartbeat::request& request) {
    outcome<wire::consumer_group_heartbeat::response> answer =
        co_await answer_heartbeat(node, context, request);
    if (!answer) {
        co_return {.error_code = answer.error().code, .error_message = message_of(answer.error())};
    }
    co_return *std::move(answer);
}

}  // namespace

void serve_consumer_group_heartbeat(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 0, .newest = 1}, node, handle_consumer_group_heartbeat);
}

}  // namespace ferry::broker
