#include "kafka/wire/elect_leaders.hpp"

#include "broker/handlers/topic_services.hpp"
#include "broker/metadata/metadata_rules.hpp"

namespace ferry::broker {
namespace {

enum class election_kind : std::int8_t { preferred, unclean };

// Those that need it, which is all that Kafka reports on when no partition is named.
std::vector<wire::elect_leaders::request_topic> all_in_need(const topic_services& node, bool unclean) {
    const cluster_image& image = node.cluster.image();
    std::vector<wire::elect_leaders::request_topic> topics;
    for (const auto& [name, topic] : image.topics) {
        auto& listed = topics.emplace_back(name);
        for (std::int32_t index = 0; index < std::ssize(topic.partitions); ++index) {
            if (code_of(plan_election(image, node.configs, {{name, index}, unclean})) !=
                error_code::election_not_needed) {
                listed.partitions.push_back(index);
            }
        }
    }
    return topics;
}

task<outcome<>> elect(topic_services& node, caller sender, leader_election election) {
    CO_TRY(co_await node.cluster.carry_out(election));
    sender.changed(fmt::format("elected {} leader for {}", election.unclean ? "an unclean" : "the preferred",
                               election.where.text()));
    co_return {};
}

task<wire::elect_leaders::response> handle_elect_leaders(topic_services& node, request_context& context,
                                                         const wire::elect_leaders::request& request) {
    const election_kind kind{request.election_type};
    const bool unclean = kind == election_kind::unclean;
    outcome<> allowed = context.sender().needs(acl_operation::alter, resource::cluster());
    if (allowed && !unclean && kind != election_kind::preferred) {
        allowed = refuse(error_code::invalid_request);
    }
    wire::elect_leaders::response reply{.error_code = code_of(allowed)};
    if (!allowed && !request.topic_partitions) {
        co_return reply;
    }
    const auto topics = request.topic_partitions ? *request.topic_partitions : all_in_need(node, unclean);
    for (const auto& topic : topics) {
        auto& answered = reply.replica_election_results.emplace_back(topic.topic);
        for (const std::int32_t index : topic.partitions) {
            const outcome<> done =
                allowed ? co_await elect(node, context.sender(), {{topic.topic, index}, unclean}) : allowed;
            put_outcome(answered.partition_result.emplace_back(index), done);
        }
    }
    co_return reply;
}

}  // namespace

void serve_elect_leaders(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 0, .newest = 2, .cancel_on_disconnect = true}, node, handle_elect_leaders);
}

}  // namespace ferry::broker
