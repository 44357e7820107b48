#include "kafka/wire/list_offsets.hpp"

#include "broker/handlers/repeats.hpp"
#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

// What a negative timestamp asks for.
enum class special_time : std::int64_t {
    latest = -1,
    earliest = -2,
    greatest_timestamp = -3,
    earliest_local = -4,
    latest_tiered = -5,
    earliest_to_upload = -6,
};

std::int16_t first_version_with(special_time asked) {
    switch (asked) {
        case special_time::latest:
        case special_time::earliest: return 1;
        case special_time::greatest_timestamp: return 7;
        case special_time::earliest_local: return 8;
        case special_time::latest_tiered: return 9;
        case special_time::earliest_to_upload: return 11;
    }
    return wire::no_version;
}

task<outcome<timed_offset>> look_up_offset(topic_services& node, const std::string& topic,
                                           const wire::list_offsets::request_partition& asked,
                                           isolation level, std::int16_t version) {
    const special_time special{asked.timestamp};
    if (asked.timestamp < 0 && version < first_version_with(special)) {
        co_return refuse(error_code::unsupported_version);
    }
    CO_TRY_ASSIGN(const auto replica,
                  node.partitions.find(topic, asked.partition_index, asked.current_leader_epoch));
    const std::int64_t end = replica->readable_end(level);
    // A new leader's high watermark may trail the last one's, and answers must not go back (KIP-207).
    const bool is_catching_up = replica->high_watermark() < replica->term()->first_offset();
    const auto not_yet =
        refuse(version >= 5 ? error_code::offset_not_available : error_code::leader_not_available);
    switch (special) {
        case special_time::latest:
            if (is_catching_up) {
                co_return not_yet;
            }
            co_return timed_offset{.offset = end, .leader_epoch = replica->leader_epoch()};
        case special_time::earliest:
        case special_time::earliest_local:
            co_return timed_offset{.offset = replica->start_offset(),
                                   .leader_epoch = replica->epochs().epoch_at(replica->start_offset())};
        case special_time::latest_tiered:
        case special_time::earliest_to_upload: co_return timed_offset{};
        case special_time::greatest_timestamp: break;
    }

    const auto timestamp = asked.timestamp >= 0 ? std::optional{asked.timestamp} : std::nullopt;
    const auto found = co_await run_blocking(
        node.env.loop,
        [log = replica->log(), timestamp, bytes_max = node.configs.number("max.decompressed.bytes")] {
            return log->find_by_time(timestamp, bytes_max);
        });
    CO_TRY(replica->check_serving());
    if (!found) {
        co_return refuse_for_storage(found.error());
    }
    if (*found && (*found)->offset < end) {
        co_return **found;
    }
    co_return is_catching_up ? not_yet : outcome<timed_offset>{};
}

task<wire::list_offsets::response> handle_list_offsets(topic_services& node, request_context& context,
                                                       const wire::list_offsets::request& request) {
    const isolation level =
        request.isolation_level == 0 ? isolation::read_uncommitted : isolation::read_committed;
    wire::list_offsets::response reply;
    for (const auto& topic : request.topics) {
        auto& answered = reply.topics.emplace_back(topic.name);
        const auto repeated =
            repeated_keys(topic.partitions, &wire::list_offsets::request_partition::partition_index);
        const outcome<> allowed =
            context.sender().needs(acl_operation::describe, resource::topic(topic.name));
        for (const auto& asked : topic.partitions) {
            outcome<timed_offset> found = refuse(allowed ? error_code::invalid_request : code_of(allowed));
            if (allowed && !repeated.contains(asked.partition_index)) {
                found = co_await look_up_offset(node, topic.name, asked, level, context.version());
            }
            const timed_offset place = found.value_or(timed_offset{});
            answered.partitions.push_back(
                {asked.partition_index, code_of(found), place.timestamp, place.offset, place.leader_epoch});
        }
    }
    co_return reply;
}

}  // namespace

void serve_list_offsets(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 1, .newest = 11, .cancel_on_disconnect = true}, node, handle_list_offsets);
}

}  // namespace ferry::broker
