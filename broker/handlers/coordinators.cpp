#include "broker/handlers/coordinators.hpp"

#include "broker/coordination/key_partition.hpp"

namespace ferry::broker {

coordinators::coordinators(const coordinator_context& node, peer_post* post)
    : context_{node}, post_{post}, groups_{node}, transactions_{node, *this}, lag_{groups_, node.storage} {
    if (post != nullptr) {
        post->serve<marker_call>([this](marker_call request) { return answer(std::move(request)); });
        post->serve<admission_call>([this](admission_call request) { return answer(std::move(request)); });
    }
}

void coordinators::add_handlers(handler_registry& handlers) {
    serve_find_coordinator(handlers, *this);

    serve_consumer_group_describe(handlers, *this);
    serve_consumer_group_heartbeat(handlers, *this);
    serve_delete_groups(handlers, *this);
    serve_describe_groups(handlers, *this);
    serve_heartbeat(handlers, *this);
    serve_join_group(handlers, *this);
    serve_leave_group(handlers, *this);
    serve_list_groups(handlers, *this);
    serve_offset_commit(handlers, *this);
    serve_offset_delete(handlers, *this);
    serve_offset_fetch(handlers, *this);
    serve_sync_group(handlers, *this);
    serve_txn_offset_commit(handlers, *this);

    serve_add_offsets_to_txn(handlers, *this);
    serve_add_partitions_to_txn(handlers, *this);
    serve_describe_transactions(handlers, *this);
    serve_end_txn(handlers, *this);
    serve_init_producer_id(handlers, *this);
    serve_list_transactions(handlers, *this);
    serve_write_txn_markers(handlers, *this);
}

const partition_info* coordinators::led_elsewhere(const topic_partition& where) const {
    const partition_info* state = cluster().find_partition(where.topic, where.index);
    const bool is_elsewhere =
        post_ != nullptr && state != nullptr && state->leader >= 0 && state->leader != post_->self();
    return is_elsewhere ? state : nullptr;
}

task<error_code> coordinators::admit(transactional_write write) {
    const topic_info* topic = cluster().find_topic(transactions_topic);
    const partition_info* home =
        topic == nullptr ? nullptr
                         : led_elsewhere({topic->name, partition_for_key(write.transactional_id,
                                                                         topic->partitions.size())});
    if (home == nullptr) {
        co_return co_await transactions_.admit(std::move(write));
    }
    const outcome<error_code> verdict = co_await post_->call(home->leader, admission_call{std::move(write)});
    co_return verdict.value_or(error_code::coordinator_not_available);
}

task<outcome<error_code>> coordinators::answer(admission_call request) {
    co_return co_await transactions_.admit(std::move(request.write));
}

task<error_code> coordinators::send(topic_partition where, kafka::transaction_marker marker) {
    const partition_info* state = led_elsewhere(where);
    if (state == nullptr) {
        co_return co_await write_marker_here(std::move(where), marker);
    }
    const outcome<error_code> written =
        co_await post_->call(state->leader, marker_call{std::move(where), state->leader_epoch, marker});
    co_return written.value_or(code_of(written));
}

task<outcome<error_code>> coordinators::answer(marker_call request) {
    if (context_.storage.leader_epoch(request.where) != request.leader_epoch) {
        co_return error_code::not_leader_or_follower;
    }
    co_return co_await write_marker_here(std::move(request.where), request.marker);
}

task<error_code> coordinators::write_marker_here(topic_partition where, kafka::transaction_marker marker) {
    if (where.topic == offsets_topic) {
        co_return co_await groups_.end_transaction(where.index, marker);
    }
    co_return code_of(co_await context_.storage.write_marker(where, marker));
}

}  // namespace ferry::broker
