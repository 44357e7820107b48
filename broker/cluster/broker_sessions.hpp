#pragma once

#include "broker/cluster/quorum_controller.hpp"

namespace ferry::broker {

// The active controller's own duties: it fences brokers that fall silent or leave, lets them back in, and has
// the partitions reviewed. What it knows is in memory alone, and a new controller learns it anew.
class broker_sessions {
public:
    broker_sessions(event_loop& loop, peer_post& post, quorum_controller& quorum);

private:
    struct session {
        std::int64_t epoch = 0;
        instant silent_since;
        std::optional<broker_heartbeat> latest;
    };

    void hear(std::int32_t from, broker_heartbeat heartbeat);
    session& session_of(const broker_info& broker);
    void begin_anew();
    [[nodiscard]] std::optional<broker_fencing> next_fencing();
    task<> fence_and_unfence();
    task<> review_partitions();
    task<> run();

    event_loop& loop_;
    quorum_controller& quorum_;
    std::map<std::int32_t, session> sessions_;
    std::int32_t term_ = -1;
    bool review_is_due_ = false;
    instant last_balanced_;
    condition hurry_;
    task_group running_;
};

}  // namespace ferry::broker
