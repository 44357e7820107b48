#include "tests/simulation/scenario/clients/group_seat.hpp"

#include "kafka/wire/heartbeat.hpp"
#include "kafka/wire/join_group.hpp"
#include "kafka/wire/leave_group.hpp"
#include "kafka/wire/offset_commit.hpp"
#include "kafka/wire/sync_group.hpp"

namespace ferry::simulation {

task<result<>> group_seat::join() {
    constexpr std::int32_t session_ms = 6000;
    CO_TRY(co_await kafka_.refresh({}));
    // The consumer assigns itself everything, so it subscribes to nothing.
    const std::string subscription(10, '\0');
    const kafka::wire::join_group::request request{
        .group_id = group_.name,
        .session_timeout_ms = session_ms,
        .rebalance_timeout_ms = session_ms,
        .member_id = member_id_,
        .protocol_type = "consumer",
        .protocols = {{"range", shared_bytes::copy_of(as_bytes(subscription))}}};
    CO_TRY_ASSIGN(const auto joined, co_await kafka_.ask_coordinator(group_, request, {.broker_wait = 6s}));
    if (!joined.member_id.empty()) {
        member_id_ = joined.member_id;
    }
    CO_TRY(check(joined.error_code));
    const kafka::wire::sync_group::request sync{group_.name,  joined.generation_id,  member_id_,
                                                std::nullopt, request.protocol_type, joined.protocol_name};
    CO_TRY_ASSIGN(const auto synced, co_await kafka_.ask_coordinator(group_, sync));
    CO_TRY(check(synced.error_code));
    generation_ = joined.generation_id;
    co_return {};
}

task<result<>> group_seat::heartbeat() {
    const kafka::wire::heartbeat::request request{group_.name, generation_, member_id_};
    CO_TRY_ASSIGN(const auto reply, co_await kafka_.ask_coordinator(group_, request));
    co_return check(reply.error_code);
}

task<result<>> group_seat::commit(kafka::by_partition<std::int64_t> offsets) {
    namespace wire = kafka::wire::offset_commit;
    constexpr std::int16_t last_version_by_name = 9;
    wire::request request{group_.name, generation_, member_id_};
    for (const auto& [which, offset] : offsets) {
        kafka::entry_for(request.topics, which.topic, &wire::request_topic::name)
            .partitions.push_back({which.partition, offset});
    }
    CO_TRY_ASSIGN(const auto reply,
                  co_await kafka_.ask_coordinator(group_, request, {.version_max = last_version_by_name}));
    for (const wire::response_topic& topic : reply.topics) {
        for (const wire::response_partition& partition : topic.partitions) {
            CO_TRY(check(partition.error_code));
        }
    }
    co_return {};
}

task<result<>> group_seat::leave() {
    const kafka::wire::leave_group::request request{.group_id = group_.name, .members = {{member_id_}}};
    CO_TRY_ASSIGN(const auto reply, co_await kafka_.ask_coordinator(group_, request));
    co_return check(reply.error_code);
}

result<> group_seat::check(kafka::error_code code) {
    using enum kafka::error_code;
    if (code == not_coordinator) {
        kafka_.forget_coordinator(group_);
    }
    if (code == unknown_member_id) {
        member_id_.clear();
    }
    if (code == unknown_member_id || code == illegal_generation || code == rebalance_in_progress) {
        generation_ = -1;
    }
    return kafka::check(code);
}

}  // namespace ferry::simulation
