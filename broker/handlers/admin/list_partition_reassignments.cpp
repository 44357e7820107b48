#include "kafka/wire/list_partition_reassignments.hpp"

#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

wire::list_partition_reassignments::response handle_list_partition_reassignments(
    topic_services& node, request_context& context,
    const wire::list_partition_reassignments::request& request) {
    wire::list_partition_reassignments::response reply;
    put_outcome(reply, context.sender().needs(acl_operation::describe, resource::cluster()));
    if (reply.error_code != error_code::none) {
        return reply;
    }
    std::map<std::string_view, std::set<std::int32_t>> asked;
    if (request.topics) {
        for (const auto& topic : *request.topics) {
            asked[topic.name].insert(topic.partition_indexes.begin(), topic.partition_indexes.end());
        }
    }
    for (const auto& [name, topic] : node.cluster.image().topics) {
        wire::list_partition_reassignments::response_topic moving{name};
        for (std::int32_t index = 0; index < std::ssize(topic.partitions); ++index) {
            const partition_info& each = topic.partitions[index];
            if (each.is_moving() && (!request.topics || asked[name].contains(index))) {
                moving.partitions.push_back({index, each.replicas, each.adding, each.removing});
            }
        }
        if (!moving.partitions.empty()) {
            reply.topics.push_back(std::move(moving));
        }
    }
    return reply;
}

}  // namespace

void serve_list_partition_reassignments(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 0, .newest = 0}, node, handle_list_partition_reassignments);
}

}  // namespace ferry::broker
