#include "kafka/wire/incremental_alter_configs.hpp"

#include "broker/handlers/admin/config_alteration.hpp"
#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

task<wire::incremental_alter_configs::response> handle_incremental_alter_configs(
    topic_services& node, request_context& context, const wire::incremental_alter_configs::request& request) {
    return alter_each_resource(node.cluster, context.sender(), request);
}

}  // namespace

void serve_incremental_alter_configs(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 0, .newest = 1}, node, handle_incremental_alter_configs);
}

}  // namespace ferry::broker
