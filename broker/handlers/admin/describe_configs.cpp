#include "kafka/wire/describe_configs.hpp"

#include "broker/handlers/admin/config_rights.hpp"
#include "broker/handlers/topic_services.hpp"
#include "broker/metadata/metadata_rules.hpp"

namespace ferry::broker {
namespace {

outcome<> check_describable(const topic_services& node, const caller& sender,
                            const config_resource& resource) {
    TRY(sender.needs(acl_operation::describe_configs, resource_guarding(resource)));
    switch (resource.kind) {
        case resource_kind::topic:
            TRY(check_topic_name(resource.name));
            return node.cluster.image().find_topic(resource.name) != nullptr
                       ? outcome<>{}
                       : refuse(error_code::unknown_topic_or_partition);
        case resource_kind::broker:
            if (!resource.name.empty() && resource.name != std::to_string(node.configs.node_id())) {
                return refuse(error_code::invalid_request, "This is broker {}, not '{}'.",
                              node.configs.node_id(), resource.name);
            }
            return {};
        case resource_kind::group:
            return resource.name.empty()
                       ? refuse(error_code::invalid_request, "A group's configs need its name.")
                       : outcome<>{};
    }
    return refuse(error_code::invalid_request, "Resources of type {} have no configs here.",
                  std::to_underlying(resource.kind));
}

wire::describe_configs::response_config describe_config(const config_definition& config,
                                                        std::span<const config_layer> layers,
                                                        resource_kind kind,
                                                        const wire::describe_configs::request& request) {
    wire::describe_configs::response_config described{
        .name = std::string{config.name},
        .value = std::string{layers.front().value},
        .read_only = kind == resource_kind::broker && !config.dynamic,
        .config_source = std::to_underlying(layers.front().source),
        .config_type = std::to_underlying(config.type),
        .documentation =
            request.include_documentation ? std::optional<std::string>{config.documentation} : std::nullopt};
    for (const config_layer& layer : request.include_synonyms ? layers : layers.first(0)) {
        described.synonyms.push_back(
            {std::string{layer.name}, std::string{layer.value}, std::to_underlying(layer.source)});
    }
    return described;
}

std::vector<wire::describe_configs::response_config> describe_resource(
    const topic_services& node, const config_resource& resource, const std::vector<std::string>& keys,
    const wire::describe_configs::request& request) {
    const config_map& own = node.cluster.image().configs_of(resource);
    // The defaults of all brokers are only those that were set.
    const bool only_own = resource.kind == resource_kind::broker && resource.name.empty();
    std::vector<wire::describe_configs::response_config> described;
    for (const config_definition& config : config_definitions(resource.kind)) {
        if ((!keys.empty() && std::ranges::count(keys, config.name) == 0) ||
            (only_own && !own.contains(config.name))) {
            continue;
        }
        std::vector<config_layer> layers = node.configs.layers(resource.kind, config, own);
        if (only_own && layers.front().source == config_source::this_broker) {
            layers.erase(layers.begin());
        }
        described.push_back(describe_config(config, layers, resource.kind, request));
    }
    return described;
}

wire::describe_configs::response handle_describe_configs(topic_services& node, request_context& context,
                                                         const wire::describe_configs::request& request) {
    // An answer is a thousand times its question, so a request may not ask for much more than there is.
    constexpr std::size_t spare_resources_max = 10'000;
    if (request.resources.size() > node.cluster.image().topics.size() + spare_resources_max) {
        context.close_connection(
            fmt::format("it asks for the configs of {} resources at once", request.resources.size()));
        return {};
    }

    wire::describe_configs::response reply;
    for (const auto& asked : request.resources) {
        const config_resource resource{resource_kind{asked.resource_type}, asked.resource_name};
        auto& answered = reply.results.emplace_back(error_code::none, std::nullopt, asked.resource_type,
                                                    asked.resource_name);
        put_outcome(answered, check_describable(node, context.sender(), resource));
        if (answered.error_code == error_code::none) {
            answered.configs = describe_resource(
                node, resource, asked.configuration_keys.value_or(std::vector<std::string>{}), request);
        }
    }
    return reply;
}

}  // namespace

void serve_describe_configs(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 1, .newest = 4}, node, handle_describe_configs);
}

}  // namespace ferry::broker
