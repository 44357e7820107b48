#include "kafka/wire/describe_producers.hpp"

#include "broker/handlers/topic_services.hpp"
#include "broker/metadata/metadata_rules.hpp"

namespace ferry::broker {
namespace {

outcome<> list_producers(const topic_services& node, const caller& sender, const std::string& topic,
                         wire::describe_producers::response_partition& reply) {
    TRY(check_topic_name(topic));
    TRY(sender.needs(acl_operation::read, resource::topic(topic)));
    TRY_ASSIGN(const auto replica, node.partitions.find(topic, reply.partition_index));
    for (const auto& [id, state] : replica->producers().all()) {
        if (state.batches.empty() && state.last_timestamp == kafka::no_timestamp) {
            continue;  // All that it sent was refused.
        }
        reply.active_producers.push_back(
            {id, state.epoch, state.batches.empty() ? -1 : state.batches.back().last_sequence,
             state.last_timestamp, state.coordinator_epoch, state.transaction_start.value_or(-1)});
    }
    return {};
}

wire::describe_producers::response handle_describe_producers(
    topic_services& node, request_context& context, const wire::describe_producers::request& request) {
    std::map<std::string_view, std::set<std::int32_t>> answered_already;
    wire::describe_producers::response reply;
    for (const auto& topic : request.topics) {
        auto& answered = reply.topics.emplace_back(topic.name);
        for (const std::int32_t index : topic.partition_indexes) {
            if (answered_already[topic.name].insert(index).second) {
                auto& described = answered.partitions.emplace_back(index);
                put_outcome(described, list_producers(node, context.sender(), topic.name, described));
            }
        }
    }
    return reply;
}

}  // namespace

void serve_describe_producers(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 0, .newest = 0}, node, handle_describe_producers);
}

}  // namespace ferry::broker
