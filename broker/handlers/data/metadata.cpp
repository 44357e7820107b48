#include "kafka/wire/metadata.hpp"

#include "broker/handlers/distinct.hpp"
#include "broker/handlers/permitted_topic.hpp"
#include "broker/handlers/topic_services.hpp"
#include "broker/metadata/metadata_rules.hpp"

namespace ferry::broker {
namespace {

wire::metadata::response_topic describe_topic(const topic_services& node, const topic_info& topic) {
    wire::metadata::response_topic described{
        .name = topic.name, .topic_id = topic.id, .is_internal = is_internal_topic(topic.name)};
    for (std::int32_t index = 0; const partition_info& each : topic.partitions) {
        auto& reply = described.partitions.emplace_back(
            each.leader < 0 ? error_code::leader_not_available : error_code::none, index, each.leader,
            each.leader_epoch, each.replicas, each.in_sync);
        const bool is_broken_here =
            code_of(node.partitions.find(topic.name, index++)) == error_code::kafka_storage_error;
        for (const std::int32_t id : each.replicas) {
            if (node.cluster.image().find_live_broker(id) == nullptr ||
                (is_broken_here && id == node.configs.node_id())) {
                reply.offline_replicas.push_back(id);
            }
        }
    }
    return described;
}

task<outcome<>> create_if_missing(topic_services& node, caller sender, const std::string& name) {
    if (node.cluster.image().find_topic(name) != nullptr) {
        co_return {};
    }
    CO_TRY(may_create_topic(sender, name));
    // The coordinators create their topics themselves, with the configs that they need.
    if (!check_topic_name(name) || is_internal_topic(name)) {
        co_return {};
    }
    const auto created = co_await node.cluster.create_topic({.name = name}, node.env.random);
    if (created) {
        sender.changed(fmt::format("created topic {} by asking for it", name));
    }
    co_return code_of(created) == error_code::invalid_topic_exception ? std::unexpected(created.error())
                                                                      : outcome<>{};
}

task<outcome<wire::metadata::response_topic>> describe_or_create(topic_services& node, caller sender,
                                                                 const std::string& name, bool may_create) {
    CO_TRY(sender.needs(acl_operation::describe, resource::topic(name)));
    if (may_create) {
        CO_TRY(co_await create_if_missing(node, sender, name));
    }
    if (const topic_info* topic = node.cluster.image().find_topic(name)) {
        co_return describe_topic(node, *topic);
    }
    CO_TRY(check_topic_name(name));
    co_return refuse(error_code::unknown_topic_or_partition);
}

outcome<wire::metadata::response_topic> describe_by_id(const topic_services& node, const caller& sender,
                                                       const kafka::uuid& id) {
    const topic_info* topic = node.cluster.image().find_topic(id);
    if (topic == nullptr) {
        return refuse(error_code::unknown_topic_id);
    }
    TRY(sender.needs(acl_operation::describe, resource::topic(topic->name)));
    return describe_topic(node, *topic);
}

task<std::vector<wire::metadata::response_topic>> describe_asked(topic_services& node, caller sender,
                                                                 std::int16_t version,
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
        const auto described = describe_by_id(node, sender, id);
        topics.push_back(described.value_or(wire::metadata::response_topic{
            .error_code = code_of(described), .name = std::nullopt, .topic_id = id}));
    }
    const bool may_create =
        request.allow_auto_topic_creation && node.configs.flag("auto.create.topics.enable");
    for (const std::string& name : distinct(names)) {
        auto described = co_await describe_or_create(node, sender, name, may_create);
        topics.push_back(
            described ? *std::move(described)
                      : wire::metadata::response_topic{.error_code = code_of(described), .name = name});
    }
    co_return topics;
}

task<wire::metadata::response> handle_metadata(topic_services& node, request_context& context,
                                               const wire::metadata::request& request) {
    const caller sender = context.sender();
    const cluster_image& image = node.cluster.image();
    // Any broker passes admin requests on to the active controller.
    wire::metadata::response reply{.cluster_id = image.cluster_id, .controller_id = node.configs.node_id()};

    if (!request.topics || (context.version() == 0 && request.topics->empty())) {
        for (const auto& [name, topic] : image.topics) {
            if (sender.may(acl_operation::describe, resource::topic(name))) {
                reply.topics.push_back(describe_topic(node, topic));
            }
        }
    } else {
        reply.topics = co_await describe_asked(node, sender, context.version(), request);
    }

    // After the topics, whose creation takes time, so that every leader is among the brokers.
    for (const auto& [id, each] : image.brokers) {
        if (const address* where = each.address_for(context.listener_name());
            where != nullptr && !each.fenced) {
            reply.brokers.push_back({id, where->host, where->port, each.rack});
        }
    }
    if (request.include_cluster_authorized_operations) {
        reply.cluster_authorized_operations = sender.operations_on_cluster();
    }
    if (request.include_topic_authorized_operations) {
        for (auto& topic : reply.topics) {
            if (topic.error_code != error_code::topic_authorization_failed) {
                topic.topic_authorized_operations =
                    sender.operations_on(resource::topic(topic.name.value_or("")));
            }
        }
    }
    co_return reply;
}

}  // namespace

void serve_metadata(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 0, .newest = 13}, node, handle_metadata);
}

}  // namespace ferry::broker
