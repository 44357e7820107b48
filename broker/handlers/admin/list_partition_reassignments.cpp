#include "kafka/wire/list_partition_reassignments.hpp"

#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

// On one node no replica ever moves. kafka-topics --describe asks all the same.
wire::list_partition_reassignments::response handle_list_partition_reassignments(
    topic_services& /*node*/, request_context& context,
    const wire::list_partition_reassignments::request& /*request*/) {
    wire::list_partition_reassignments::response reply;
    put_outcome(reply, context.sender().needs(acl_operation::describe, resource::cluster()));
    return reply;
}

}  // namespace

void serve_list_partition_reassignments(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 0, .newest = 0}, node, handle_list_partition_reassignments);
}

}  // namespace ferry::broker
