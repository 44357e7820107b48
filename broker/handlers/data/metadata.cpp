#include "kafka/wire/metadata.hpp"

#include "broker/handlers/distinct.hpp"
#include "broker/handlers/operations.hpp"
#include "broker/handlers/topic_services.hpp"
#include "broker/metadata/metadata_rules.hpp"

namespace ferry::broker {
namespace {

wire::metadata::response_topic describe_topic(const topic_services& node, const topic_info& topic) {
    wire::metadata::response_topic described{
        .name = topic.name, .topic_id = topic.id, .is_internal = is_internal_topic(topic.name)};
    for (std::int32_t index = 0; const partition_info& each : topic.partitions) {
        auto& reply = described.partitions.emplace_back(error_code::none, index, each.leader,
                                                        each.leader_epoch, each.replicas, each.in_sync);
        if (code_of(node.partitions.find(topic.name, index++)) == error_code::kafka_storage_error) {
            reply.offline_replicas.push_back(node.configs.node_id());
        }
    }
    return described;
}

task<wire::metadata::response_topic> describe_or_create(topic_services& node, std::string name,
                                                        bool may_create) {
    outcome<> problem = check_topic_name(name);
    // The coordinators create their topics themselves, with the configs that they need.
    if (problem && may_create && !is_internal_topic(name) &&
        node.cluster.image().find_topic(name) == nullptr) {
        if (const auto created = co_await node.cluster.create_topic({.name = name});
            code_of(created) == error_code::invalid_topic_exception) {
            problem = std::unexpected(created.error());
        }
    }
    if (const topic_info* topic = node.cluster.image().find_topic(name)) {
        co_return describe_topic(node, *topic);
    }
    co_return {.error_code = problem ? error_code::unknown_topic_or_partition : problem.error().code,
               .name = std::move(name)};
}

task<std::vector<wire::metadata::response_topic>> describe_asked(topic_services& node, std::int16_t version,
                                                                 const wire::metadata::request& request) {
    std::vector<std::string> names;
    std::vector<kafka::uuid> ids;
    for (const auto& topic : *request.topics) {
        if (topic.topic_id.known() && version >= 12) {
            ids.push_back(topic.topic_id);
        } else {
            names.push_back(topic.name.value_or(""));
        }
    }

    std::vector<wire::metadata::response_topic> topics;
    for (const kafka::uuid& id : distinct(ids)) {
        if (const topic_info* topic = node.cluster.image().find_topic(id)) {
            topics.push_back(describe_topic(node, *topic));
        } else {
            topics.push_back(
                {.error_code = error_code::unknown_topic_id, .name = std::nullopt, .topic_id = id});
        }
    }
    const bool may_create =
        request.allow_auto_topic_creation && node.configs.flag("auto.create.topics.enable");
    for (std::string& name : distinct(names)) {
        topics.push_back(co_await describe_or_create(node, std::move(name), may_create));
    }
    co_return topics;
}

task<wire::metadata::response> handle_metadata(topic_services& node, request_context& context,
                                               const wire::metadata::request& request) {
    const cluster_image& image = node.cluster.image();
    wire::metadata::response reply{.cluster_id = image.cluster_id, .controller_id = image.controller_id};
    for (const auto& [id, each] : image.brokers) {
        reply.brokers.push_back({id, each.advertised.host, each.advertised.port, each.rack});
    }

    if (!request.topics || (context.version() == 0 && request.topics->empty())) {
        for (const auto& [name, topic] : image.topics) {
            reply.topics.push_back(describe_topic(node, topic));
        }
    } else {
        reply.topics = co_await describe_asked(node, context.version(), request);
    }

    if (request.include_cluster_authorized_operations) {
        reply.cluster_authorized_operations = all_cluster_operations;
    }
    if (request.include_topic_authorized_operations) {
        for (auto& topic : reply.topics) {
            topic.topic_authorized_operations = all_topic_operations;
        }
    }
    co_return reply;
}

}  // namespace

void serve_metadata(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 0, .newest = 13}, node, handle_metadata);
}

}  // namespace ferry::broker
