#include "kafka/wire/offset_for_leader_epoch.hpp"

#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

wire::offset_for_leader_epoch::response handle_offset_for_leader_epoch(
    topic_services& node, request_context& context, const wire::offset_for_leader_epoch::request& request) {
    const caller sender = context.sender();
    const bool is_broker = sender.may(acl_operation::cluster_action, resource::cluster());
    wire::offset_for_leader_epoch::response reply;
    for (const auto& topic : request.topics) {
        auto& answered = reply.topics.emplace_back(topic.topic);
        const outcome<> allowed =
            is_broker ? outcome<>{} : sender.needs(acl_operation::describe, resource::topic(topic.topic));
        for (const auto& asked : topic.partitions) {
            const auto replica =
                allowed ? node.partitions.find(topic.topic, asked.partition, asked.current_leader_epoch)
                        : std::unexpected(allowed.error());
            const epoch_end end =
                replica ? (*replica)->epochs().end_of(asked.leader_epoch, (*replica)->written_end())
                        : epoch_end{};
            answered.partitions.push_back({code_of(replica), asked.partition, end.epoch, end.end_offset});
        }
    }
    return reply;
}

}  // namespace

void serve_offset_for_leader_epoch(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 2, .newest = 4}, node, handle_offset_for_leader_epoch);
}

}  // namespace ferry::broker
