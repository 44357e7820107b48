#pragma once

#include "base/async/async_mutex.hpp"
#include "broker/cluster/last_run.hpp"
#include "broker/cluster/quorum_controller.hpp"
#include "broker/cluster/replication.hpp"

namespace ferry::broker {

// A broker's life in a cluster: it registers, sends heartbeats, replicates, and leaves in order.
class membership {
public:
    // A broker that stops waits this long for the others to take over its partitions.
    static constexpr duration leaving_time = 3s;
    static constexpr duration watermark_interval = 5s;

    membership(environment& env, peer_post& post, quorum_controller& quorum, local_partitions& partitions,
               broker_info self);

    // Recovers the logs, and ends when the broker is registered. The image must be current.
    task<result<>> join();
    task<> leave();
    // After the partitions are closed.
    task<> note_stop(bool all_synced);

private:
    [[nodiscard]] bool has_lost_records(const last_run& before) const;
    [[nodiscard]] bool syncs_writes() const { return quorum_.configs().flag("log.sync.acks.all"); }
    [[nodiscard]] bool is_registered() const;
    task<> register_self(bool may_be_short);
    task<> stay_registered();
    void send_heartbeat();
    task<> send_heartbeats();
    task<result<>> remember(bool is_whole);
    task<> remember_watermarks();

    environment& env_;
    peer_post& post_;
    quorum_controller& quorum_;
    local_partitions& partitions_;
    broker_info self_;
    std::string directory_;

    last_run remembered_;
    async_mutex remembering_;
    bool is_leaving_ = false;
    std::optional<replication> replication_;
    task_group running_;
};

}  // namespace ferry::broker
