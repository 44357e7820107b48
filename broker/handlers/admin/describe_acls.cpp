#include "kafka/wire/describe_acls.hpp"

#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

// Kafka's answer when it has no authorizer. MirrorMaker 2 asks, and logs any other as an error.
wire::describe_acls::response handle_describe_acls(topic_services& /*node*/, request_context& /*context*/,
                                                   const wire::describe_acls::request& /*request*/) {
    return {.error_code = error_code::security_disabled, .error_message = "This broker has no authorizer."};
}

}  // namespace

void serve_describe_acls(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 1, .newest = 3}, node, handle_describe_acls);
}

}  // namespace ferry::broker
