#include "kafka/wire/offset_for_leader_epoch.hpp"

#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

wire::offset_for_leader_epoch::response handle_offset_for_leader_epoch(
    topic_services& node, request_context& /*context*/,
    const wire::offset_for_leader_epoch::request& request) {
    wire::offset_for_leader_epoch::response reply;
    for (const auto& topic : request.topics) {
        auto& answered = reply.topics.emplace_back(topic.topic);
        for (const auto& asked : topic.partitions) {
            const auto replica =
                node.partitions.find(topic.topic, asked.partition, asked.current_leader_epoch);
            const epoch_end end =
                replica ? (*replica)->epochs().end_of(asked.leader_epoch, (*replica)->high_watermark())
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
