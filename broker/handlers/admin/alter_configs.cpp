#include "kafka/wire/alter_configs.hpp"

#include "broker/handlers/admin/config_alteration.hpp"
#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

task<wire::alter_configs::response> handle_alter_configs(topic_services& node, request_context& context,
                                                         const wire::alter_configs::request& request) {
    return alter_each_resource(node.cluster, context.sender(), request);
}

}  // namespace

void serve_alter_configs(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 0, .newest = 2}, node, handle_alter_configs);
}

}  // namespace ferry::broker
