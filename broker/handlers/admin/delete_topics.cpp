#include "kafka/wire/delete_topics.hpp"

#include "broker/handlers/repeats.hpp"
#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

// Only a client that may describe a topic learns whether it exists, or the name that goes with its id.
outcome<> may_delete_topic(const caller& sender, const topic_info* found,
                           wire::delete_topics::response_topic& asked) {
    if (sender.may(acl_operation::remove, resource::cluster())) {
        return {};
    }
    if (asked.name) {
        TRY(sender.needs(acl_operation::describe, resource::topic(*asked.name)));
    }
    if (found == nullptr) {
        return {};
    }
    if (sender.may(acl_operation::describe, resource::topic(found->name))) {
        asked.name = found->name;
    }
    return sender.needs(acl_operation::remove, resource::topic(found->name));
}

// Fills in whichever of the name and the id the request left out.
task<outcome<>> delete_one_topic(topic_services& node, caller sender,
                                 wire::delete_topics::response_topic& topic) {
    if (topic.name.has_value() == topic.topic_id.known()) {
        co_return refuse(error_code::invalid_request, "A topic must be given by either its name or its id.");
    }
    const cluster_image& image = node.cluster.image();
    const topic_info* found = topic.name ? image.find_topic(*topic.name) : image.find_topic(topic.topic_id);
    const error_code if_missing =
        topic.name ? error_code::unknown_topic_or_partition : error_code::unknown_topic_id;
    CO_TRY(may_delete_topic(sender, found, topic));
    if (found == nullptr) {
        co_return refuse(if_missing);
    }
    topic.name = found->name;
    topic.topic_id = found->id;
    const outcome<> deleted = co_await node.cluster.carry_out(topic_deletion{topic.topic_id});
    if (deleted) {
        sender.changed(fmt::format("deleted topic {}", *topic.name));
    }
    co_return code_of(deleted) == error_code::unknown_topic_id ? refuse(if_missing) : deleted;
}

task<wire::delete_topics::response> handle_delete_topics(topic_services& node, request_context& context,
                                                         const wire::delete_topics::request& request) {
    std::vector<std::pair<std::optional<std::string>, kafka::uuid>> asked;
    asked.reserve(request.topics.size() + request.topic_names.size());
    for (const auto& topic : request.topics) {
        asked.emplace_back(topic.name, topic.topic_id);
    }
    for (const std::string& name : request.topic_names) {
        asked.emplace_back(name, kafka::uuid{});
    }

    const auto repeated = repeated_keys(asked, std::identity{});
    wire::delete_topics::response reply;
    for (const auto& [name, id] : repeated) {
        reply.responses.push_back({name, id, error_code::invalid_request, "Duplicate topic."});
    }
    for (const auto& topic : asked) {
        if (!repeated.contains(topic)) {
            auto& answered = reply.responses.emplace_back(topic.first, topic.second);
            put_outcome(answered, co_await delete_one_topic(node, context.sender(), answered));
        }
    }
    co_return reply;
}

}  // namespace

void serve_delete_topics(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 1, .newest = 6}, node, handle_delete_topics);
}

}  // namespace ferry::broker
