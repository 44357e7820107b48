#include "kafka/wire/delete_records.hpp"

#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

// Gives the log's start.
task<outcome<std::int64_t>> delete_records_of(topic_services& node, caller sender, const std::string& topic,
                                              const wire::delete_records::request_partition& asked,
                                              instant deadline) {
    CO_TRY(sender.needs(acl_operation::remove, resource::topic(topic)));
    CO_TRY_ASSIGN(const auto replica, node.partitions.find(topic, asked.partition_index));
    if (is_internal_topic(topic)) {
        co_return refuse(error_code::invalid_topic_exception);
    }
    if (const log_config& config = replica->topic().config; config.compact && !config.delete_old) {
        co_return refuse(error_code::policy_violation);
    }
    const std::int64_t offset = asked.offset == -1 ? replica->high_watermark() : asked.offset;
    if (offset < 0 || offset > replica->high_watermark()) {
        co_return refuse(error_code::offset_out_of_range);
    }
    const bool removes_some = offset > replica->start_offset();
    const std::shared_ptr<leader_term> term = replica->term();
    CO_TRY(co_await replica->delete_before(offset));
    if (removes_some) {
        sender.changed(
            fmt::format("deleted the records of {} before offset {}", replica->name().text(), offset));
    }
    CO_TRY(co_await term->await_deletion(offset, deadline));
    co_return replica->start_offset();
}

task<wire::delete_records::response> handle_delete_records(topic_services& node, request_context& context,
                                                           const wire::delete_records::request& request) {
    const instant deadline = node.env.loop.now() + std::chrono::milliseconds{request.timeout_ms};
    wire::delete_records::response reply;
    for (const auto& topic : request.topics) {
        auto& answered = reply.topics.emplace_back(topic.name);
        for (const auto& asked : topic.partitions) {
            const outcome<std::int64_t> start =
                co_await delete_records_of(node, context.sender(), topic.name, asked, deadline);
            answered.partitions.push_back({asked.partition_index, start.value_or(-1), code_of(start)});
        }
    }
    co_return reply;
}

}  // namespace

void serve_delete_records(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 0, .newest = 2}, node, handle_delete_records);
}

}  // namespace ferry::broker
