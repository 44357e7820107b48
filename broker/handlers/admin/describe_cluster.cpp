#include "kafka/wire/describe_cluster.hpp"

#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

enum class endpoint_kind : std::int8_t { brokers = 1, controllers = 2 };

wire::describe_cluster::response handle_describe_cluster(topic_services& node, request_context& context,
                                                         const wire::describe_cluster::request& request) {
    if (const endpoint_kind kind{request.endpoint_type}; kind != endpoint_kind::brokers) {
        return {.error_code = kind == endpoint_kind::controllers ? error_code::mismatched_endpoint_type
                                                                 : error_code::unsupported_endpoint_type,
                .error_message = "This is a broker's endpoint. Use --bootstrap-server."};
    }
    const cluster_image& image = node.cluster.image();
    wire::describe_cluster::response reply{.cluster_id = image.cluster_id,
                                           .controller_id = node.configs.node_id()};
    for (const auto& [id, each] : image.brokers) {
        const address* where = each.address_for(context.listener_name());
        if (where != nullptr && (!each.fenced || request.include_fenced_brokers)) {
            reply.brokers.push_back({id, where->host, where->port, each.rack, each.fenced});
        }
    }
    if (request.include_cluster_authorized_operations) {
        reply.cluster_authorized_operations = context.sender().operations_on_cluster();
    }
    return reply;
}

}  // namespace

void serve_describe_cluster(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 0, .newest = 2}, node, handle_describe_cluster);
}

}  // namespace ferry::broker
