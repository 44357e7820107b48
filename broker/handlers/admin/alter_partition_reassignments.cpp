#include "kafka/wire/alter_partition_reassignments.hpp"

#include <fmt/ranges.h>

#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

task<outcome<>> reassign(topic_services& node, caller sender, reassignment move, bool may_resize) {
    const partition_info* state = node.cluster.image().find_partition(move.where.topic, move.where.index);
    if (!may_resize && state != nullptr && move.target &&
        move.target->size() != state->replicas.size() - state->removing.size()) {
        co_return refuse(error_code::invalid_replication_factor,
                         "That would change the replication factor of {}.", move.where.text());
    }
    CO_TRY(co_await node.cluster.carry_out(move));
    sender.changed(move.target
                       ? fmt::format("reassigned {} to the brokers {}", move.where.text(), *move.target)
                       : fmt::format("cancelled the reassignment of {}", move.where.text()));
    co_return {};
}

task<wire::alter_partition_reassignments::response> handle_alter_partition_reassignments(
    topic_services& node, request_context& context,
    const wire::alter_partition_reassignments::request& request) {
    wire::alter_partition_reassignments::response reply{.allow_replication_factor_change =
                                                            request.allow_replication_factor_change};
    const outcome<> allowed = context.sender().needs(acl_operation::alter, resource::cluster());
    put_outcome(reply, allowed);
    for (const auto& topic : request.topics) {
        auto& answered = reply.responses.emplace_back(topic.name);
        for (const auto& asked : topic.partitions) {
            const outcome<> done =
                allowed ? co_await reassign(node, context.sender(),
                                            {{topic.name, asked.partition_index}, asked.replicas},
                                            request.allow_replication_factor_change)
                        : allowed;
            put_outcome(answered.partitions.emplace_back(asked.partition_index), done);
        }
    }
    co_return reply;
}

}  // namespace

void serve_alter_partition_reassignments(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 0, .newest = 1, .cancel_on_disconnect = true}, node,
                 handle_alter_partition_reassignments);
}

}  // namespace ferry::broker
