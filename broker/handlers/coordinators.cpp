#include "broker/handlers/coordinators.hpp"

namespace ferry::broker {

void coordinators::add_handlers(handler_registry& handlers) {
    serve_api_versions(handlers);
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

task<error_code> coordinators::send(topic_partition where, kafka::transaction_marker marker) {
    if (where.topic == offsets_topic) {
        co_return co_await groups_.end_transaction(where.index, marker);
    }
    co_return code_of(co_await context_.storage.write_marker(where, marker));
}

}  // namespace ferry::broker
