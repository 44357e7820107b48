#include "kafka/wire/list_config_resources.hpp"

#include "broker/handlers/distinct.hpp"
#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

// Kafka has configs for these too. There are none of them here.
constexpr std::int8_t broker_logger_type = 8;
constexpr std::int8_t client_metrics_type = 16;

std::optional<std::vector<std::string>> resources_of_type(const cluster_image& image, std::int8_t type) {
    std::vector<std::string> names;
    switch (resource_kind{type}) {
        case resource_kind::topic:
            for (const auto& [name, topic] : image.topics) {
                names.push_back(name);
            }
            return names;
        case resource_kind::broker:
            for (const auto& [id, each] : image.brokers) {
                names.push_back(std::to_string(id));
            }
            return names;
        case resource_kind::group:
            for (const auto& [resource, values] : image.configs) {
                if (resource.kind == resource_kind::group) {
                    names.push_back(resource.name);
                }
            }
            return names;
    }
    return type == broker_logger_type || type == client_metrics_type ? std::optional{names} : std::nullopt;
}

wire::list_config_resources::response handle_list_config_resources(
    topic_services& node, request_context& context, const wire::list_config_resources::request& request) {
    if (const outcome<> allowed =
            context.sender().needs(acl_operation::describe_configs, resource::cluster());
        !allowed) {
        return {.error_code = allowed.error().code};
    }
    std::vector<std::int8_t> types = distinct(request.resource_types);
    if (context.version() == 0) {
        types = {client_metrics_type};
    } else if (types.empty()) {
        types = {std::to_underlying(resource_kind::group), std::to_underlying(resource_kind::broker),
                 std::to_underlying(resource_kind::topic)};
    }

    wire::list_config_resources::response reply;
    for (const std::int8_t type : types) {
        auto names = resources_of_type(node.cluster.image(), type);
        if (!names) {
            return {.error_code = error_code::unsupported_version};
        }
        for (std::string& name : *names) {
            reply.config_resources.push_back({std::move(name), type});
        }
    }
    return reply;
}

}  // namespace

void serve_list_config_resources(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 0, .newest = 1}, node, handle_list_config_resources);
}

}  // namespace ferry::broker
