#include "kafka/wire/create_partitions.hpp"

#include "broker/handlers/repeats.hpp"
#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

topic_growth to_growth(const wire::create_partitions::request_topic& asked, bool validate_only) {
    topic_growth growth{.name = asked.name, .partitions = asked.count, .validate_only = validate_only};
    if (asked.assignments) {
        growth.assignments.emplace();
        for (const auto& assignment : *asked.assignments) {
            growth.assignments->push_back(assignment.broker_ids);
        }
    }
    return growth;
}

task<outcome<>> grow_one_topic(topic_services& node, caller sender, topic_growth growth) {
    CO_TRY(sender.needs(acl_operation::alter, resource::topic(growth.name)));
    CO_TRY(co_await node.cluster.carry_out(growth));
    if (!growth.validate_only) {
        sender.changed(fmt::format("grew topic {} to {} partitions", growth.name, growth.partitions));
    }
    co_return {};
}

task<wire::create_partitions::response> handle_create_partitions(
    topic_services& node, request_context& context, const wire::create_partitions::request& request) {
    const auto repeated = repeated_keys(request.topics, &wire::create_partitions::request_topic::name);
    wire::create_partitions::response reply;
    for (const std::string& name : repeated) {
        reply.results.push_back({name, error_code::invalid_request, "Duplicate topic name."});
    }
    for (const auto& asked : request.topics) {
        if (!repeated.contains(asked.name)) {
            const outcome<> grown =
                co_await grow_one_topic(node, context.sender(), to_growth(asked, request.validate_only));
            put_outcome(reply.results.emplace_back(asked.name), grown);
        }
    }
    co_return reply;
}

}  // namespace

void serve_create_partitions(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 0, .newest = 3}, node, handle_create_partitions);
}

}  // namespace ferry::broker
