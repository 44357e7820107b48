#include "kafka/wire/create_topics.hpp"

#include "broker/handlers/admin/config_rights.hpp"
#include "broker/handlers/permitted_topic.hpp"
#include "broker/handlers/repeats.hpp"
#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

outcome<new_topic> to_new_topic(const wire::create_topics::request_topic& asked, bool validate_only) {
    new_topic topic{
        asked.name, asked.num_partitions, asked.replication_factor, replica_lists(asked.assignments.size()),
        {},         validate_only};
    for (const auto& [index, brokers] : asked.assignments) {
        if (index < 0 || index >= std::ssize(topic.assignments) || !topic.assignments[index].empty()) {
            return refuse(error_code::invalid_replica_assignment,
                          "The partitions of an assignment must be numbered from 0, each once.");
        }
        topic.assignments[index] = brokers;
    }
    for (const auto& [name, value] : asked.configs) {
        if (!value) {
            return refuse(error_code::invalid_config, "Null value not supported for topic configs: {}", name);
        }
        topic.configs[name] = *value;
    }
    return topic;
}

task<outcome<>> create_and_describe(topic_services& node, caller sender,
                                    const wire::create_topics::request_topic& asked, bool validate_only,
                                    wire::create_topics::response_topic& reply) {
    CO_TRY(may_create_topic(sender, asked.name));
    CO_TRY_ASSIGN(const new_topic topic, to_new_topic(asked, validate_only));
    CO_TRY_ASSIGN(const created_topic created, co_await node.cluster.create_topic(topic, node.env.random));
    if (!validate_only) {
        sender.changed(fmt::format("created topic {} with {} partitions and the configs [{}]", topic.name,
                                   created.partitions, text_of(topic.configs)));
    }
    reply.topic_id = created.id;
    if (!sender.may(acl_operation::describe_configs, resource::topic(topic.name))) {
        reply.topic_config_error_code = error_code::topic_authorization_failed;
        co_return {};
    }
    reply.num_partitions = created.partitions;
    reply.replication_factor = created.replication_factor;
    for (const config_definition& config : config_definitions(resource_kind::topic)) {
        const config_layer in_force =
            node.configs.layers(resource_kind::topic, config, topic.configs).front();
        reply.configs->push_back({.name = std::string{config.name},
                                  .value = std::string{in_force.value},
                                  .config_source = std::to_underlying(in_force.source)});
    }
    co_return {};
}

task<wire::create_topics::response> handle_create_topics(topic_services& node, request_context& context,
                                                         const wire::create_topics::request& request) {
    // Each topic's answer lists every config, so the reply is a hundred times the request.
    constexpr std::size_t topics_in_request_max = 10'000;
    if (request.topics.size() > topics_in_request_max) {
        context.close_connection(
            fmt::format("it asks for more than {} topics at once", topics_in_request_max));
        co_return {};
    }

    const auto repeated = repeated_keys(request.topics, &wire::create_topics::request_topic::name);
    wire::create_topics::response reply;
    for (const auto& asked : request.topics) {
        if (!repeated.contains(asked.name)) {
            auto& answered = reply.topics.emplace_back(asked.name);
            put_outcome(answered, co_await create_and_describe(node, context.sender(), asked,
                                                               request.validate_only, answered));
        }
    }
    for (const std::string& name : repeated) {
        reply.topics.push_back({.name = name,
                                .error_code = error_code::invalid_request,
                                .error_message = "Duplicate topic name."});
    }
    co_return reply;
}

}  // namespace

void serve_create_topics(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 2, .newest = 7}, node, handle_create_topics);
}

}  // namespace ferry::broker
