#pragma once

#include "broker/metadata/configuration.hpp"
#include "broker/metadata/metadata_record.hpp"

namespace ferry::broker {

// What a topic's configs say about its leaders.
struct replication_policy {
    std::int32_t in_sync_min = 1;
    bool unclean_election = false;

    // `own` is what the topic has set.
    static replication_policy of(const configuration& configs, const config_map& own);
};

// Changes one partition's state, and keeps the promise behind it: whoever is in sync or eligible holds every
// committed record. Only `elect_uncleanly` breaks it.
class partition_editor {
public:
    // `live` are the brokers whose replicas can work now.
    partition_editor(const partition_info& before, replication_policy policy, node_list live)
        : before_{before}, state_{before}, policy_{policy}, live_{std::move(live)} {}

    [[nodiscard]] const partition_info& state() const { return state_; }

    // The broker has restarted, or come back. What it leads, it leads in a new epoch.
    void restart(std::int32_t broker);
    // Its replica may lack committed records.
    void distrust(std::int32_t broker);
    // The leader's proposal. It gets a new version whatever the answer, which is how the leader learns it.
    void answer_proposal(std::optional<node_list> accepted);

    void prefer_first_replica();
    void elect_uncleanly(std::int32_t broker);

    void begin_move(const node_list& target);
    // False if only the new replicas hold all that is committed.
    bool cancel_move();

    // Takes out who is not live, ends a move that is done, and finds a leader. Adds a record if anything is
    // different now.
    void finish(const std::string& topic, std::int32_t index, metadata_step& step);

private:
    void set_in_sync(node_list members);
    void drop_replicas(const node_list& dropped);
    void end_move_if_done();
    void find_leader();

    const partition_info& before_;
    partition_info state_;
    replication_policy policy_;
    node_list live_;
    bool needs_new_epoch_ = false;
    bool needs_new_version_ = false;
};

node_list live_brokers(const cluster_image& image);

}  // namespace ferry::broker
