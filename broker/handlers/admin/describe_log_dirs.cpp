#include "kafka/wire/describe_log_dirs.hpp"

#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

task<wire::describe_log_dirs::response> handle_describe_log_dirs(
    topic_services& node, request_context& context, const wire::describe_log_dirs::request& request) {
    if (const outcome<> allowed = context.sender().needs(acl_operation::describe, resource::cluster());
        !allowed) {
        co_return {.error_code = allowed.error().code};
    }
    std::map<std::string_view, std::set<std::int32_t>> asked;
    if (request.topics) {
        for (const auto& topic : *request.topics) {
            asked[topic.topic].insert(topic.partitions.begin(), topic.partitions.end());
        }
    }

    wire::describe_log_dirs::response_directory directory{.log_dir = node.partitions.directory()};
    for (const auto& [name, topic] : node.partitions.topics()) {
        wire::describe_log_dirs::response_topic described{name};
        for (std::int32_t index = 0; index < std::ssize(topic.partitions); ++index) {
            if (topic.partitions[index] && (!request.topics || asked[name].contains(index))) {
                described.partitions.push_back(
                    {index, static_cast<std::int64_t>(topic.partitions[index]->log()->size_bytes())});
            }
        }
        if (!described.partitions.empty()) {
            directory.topics.push_back(std::move(described));
        }
    }

    const result<disk_space> space = co_await run_blocking(
        node.env.loop, [&files = node.env.files, path = directory.log_dir] { return files.space(path); });
    if (space) {
        directory.total_bytes = static_cast<std::int64_t>(space->total_bytes);
        directory.usable_bytes = static_cast<std::int64_t>(space->free_bytes);
    } else {
        directory.error_code = error_code::kafka_storage_error;
    }
    co_return {.results = {std::move(directory)}};
}

}  // namespace

void serve_describe_log_dirs(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 1, .newest = 5}, node, handle_describe_log_dirs);
}

}  // namespace ferry::broker
