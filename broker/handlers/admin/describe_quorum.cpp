#include "kafka/wire/describe_quorum.hpp"

#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

template <class State>
State state_of(const quorum_member& member) {
    return {.replica_id = member.id,
            .log_end_offset = member.log_end,
            .last_fetch_timestamp = member.heard_ms,
            .last_caught_up_timestamp = member.caught_up_ms};
}

task<outcome<quorum_report>> report_on_quorum(topic_services& node, caller sender) {
    CO_TRY(sender.needs(acl_operation::describe, resource::cluster()));
    co_return co_await node.cluster.describe_quorum();
}

task<wire::describe_quorum::response> handle_describe_quorum(
    topic_services& node, request_context& context, const wire::describe_quorum::request& /*request*/) {
    const outcome<quorum_report> report = co_await report_on_quorum(node, context.sender());
    wire::describe_quorum::response reply;
    put_outcome(reply, report);
    if (!report) {
        co_return reply;
    }
    wire::describe_quorum::response_partition log{
        .leader_id = report->leader, .leader_epoch = report->term, .high_watermark = report->committed_end};
    for (const quorum_member& member : report->members) {
        if (member.voter_at) {
            log.current_voters.push_back(state_of<wire::describe_quorum::response_voter>(member));
            reply.nodes.push_back(
                {member.id, {{"CONTROLLER", member.voter_at->host, member.voter_at->port}}});
        } else {
            log.observers.push_back(state_of<wire::describe_quorum::response_observer>(member));
        }
    }
    reply.topics.push_back({"__cluster_metadata", {std::move(log)}});
    co_return reply;
}

}  // namespace

void serve_describe_quorum(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 0, .newest = 2, .cancel_on_disconnect = true}, node, handle_describe_quorum);
}

}  // namespace ferry::broker
