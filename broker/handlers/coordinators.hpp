#pragma once

#include "broker/cluster/peer_post.hpp"
#include "broker/groups/group_coordinator.hpp"
#include "broker/groups/group_lag.hpp"
#include "broker/server/handler_registry.hpp"
#include "broker/transactions/transaction_coordinator.hpp"

namespace ferry::broker {

// A node's two coordinators, joined to each other and to the partitions, here and on other nodes.
class coordinators final : public marker_sender, public transaction_gate {
public:
    // A broker that runs alone has no post.
    explicit coordinators(const coordinator_context& node, peer_post* post = nullptr);

    // Those of groups and transactions, and FindCoordinator.
    void add_handlers(handler_registry& handlers);

    [[nodiscard]] const cluster_image& cluster() const { return context_.cluster.image(); }
    [[nodiscard]] const coordinator_context& context() const { return context_; }
    group_coordinator& groups() { return groups_; }
    transaction_coordinator& transactions() { return transactions_; }
    transaction_gate& gate() { return *this; }
    [[nodiscard]] const prometheus::Collectable& lag_metrics() const { return lag_; }

    task<error_code> send(topic_partition where, kafka::transaction_marker marker) override;
    task<error_code> write_marker_here(topic_partition where, kafka::transaction_marker marker);
    task<error_code> admit(transactional_write write) override;

private:
    // Nothing if there is no other node to ask.
    [[nodiscard]] const partition_info* led_elsewhere(const topic_partition& where) const;
    task<outcome<error_code>> answer(marker_call request);
    task<outcome<error_code>> answer(admission_call request);

    coordinator_context context_;
    peer_post* post_;
    group_coordinator groups_;
    transaction_coordinator transactions_;
    group_lag lag_;
};

// One for each file of the same name.

void serve_find_coordinator(handler_registry& handlers, coordinators& node);

void serve_consumer_group_describe(handler_registry& handlers, coordinators& node);
void serve_consumer_group_heartbeat(handler_registry& handlers, coordinators& node);
void serve_delete_groups(handler_registry& handlers, coordinators& node);
void serve_describe_groups(handler_registry& handlers, coordinators& node);
void serve_heartbeat(handler_registry& handlers, coordinators& node);
void serve_join_group(handler_registry& handlers, coordinators& node);
void serve_leave_group(handler_registry& handlers, coordinators& node);
void serve_list_groups(handler_registry& handlers, coordinators& node);
void serve_offset_commit(handler_registry& handlers, coordinators& node);
void serve_offset_delete(handler_registry& handlers, coordinators& node);
void serve_offset_fetch(handler_registry& handlers, coordinators& node);
void serve_sync_group(handler_registry& handlers, coordinators& node);
void serve_txn_offset_commit(handler_registry& handlers, coordinators& node);

void serve_add_offsets_to_txn(handler_registry& handlers, coordinators& node);
void serve_add_partitions_to_txn(handler_registry& handlers, coordinators& node);
void serve_describe_transactions(handler_registry& handlers, coordinators& node);
void serve_end_txn(handler_registry& handlers, coordinators& node);
void serve_init_producer_id(handler_registry& handlers, coordinators& node);
void serve_list_transactions(handler_registry& handlers, coordinators& node);
void serve_write_txn_markers(handler_registry& handlers, coordinators& node);

}  // namespace ferry::broker
