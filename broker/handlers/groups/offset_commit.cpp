#include "kafka/wire/offset_commit.hpp"

#include "broker/handlers/coordinators.hpp"
#include "broker/handlers/groups/commit_batch.hpp"

namespace ferry::broker {
namespace {

// Versions 2 to 4 may say how long the offsets are to be kept.
void set_expiry(offset_map& offsets, std::int64_t retention_ms) {
    constexpr std::int64_t longest_retention_ms = INT64_MAX / 2;
    for (auto& [where, offset] : offsets) {
        offset.expire_timestamp = offset.commit_timestamp + std::min(retention_ms, longest_retention_ms);
    }
}

task<wire::offset_commit::response> handle_offset_commit(coordinators& node, request_context& context,
                                                         const wire::offset_commit::request& request) {
    const outcome<> allowed = context.sender().needs(acl_operation::read, resource::group(request.group_id));
    const auto home = co_await node.groups().shard_of(request.group_id);
    commit_batch<wire::offset_commit::response> batch{request.topics, context.version() >= 10, node.context(),
                                                      context.sender(), allowed};
    if (!home || !batch.concerns_group()) {
        co_return std::move(batch).answer(code_of(home));
    }
    if (request.retention_time_ms >= 0) {
        set_expiry(batch.offsets(), request.retention_time_ms);
    }
    const offset_caller committer{.member_id = request.member_id,
                                  .instance_id = request.group_instance_id,
                                  .generation = request.generation_id_or_member_epoch,
                                  .knows_member_epochs = context.version() >= 9};
    const outcome<> committed = (*home)->apply(request.group_id, [&](group_table& table, group_step& step) {
        return table.commit(request.group_id, committer, batch.offsets(), step);
    });
    // Clients send commits without waiting for answers, and these can then share a disk sync.
    context.let_next_request_start();
    const outcome<> settled = co_await (*home)->writer().settle();
    co_return std::move(batch).answer(settled ? code_of(committed) : code_of(settled));
}

}  // namespace

void serve_offset_commit(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 2, .newest = 10}, node, handle_offset_commit);
}

}  // namespace ferry::broker
