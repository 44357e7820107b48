#pragma once

#include "broker/cluster/replica_fetcher.hpp"

namespace ferry::broker {

// Keeps this broker's followers fetching, and tells the controller who is in sync with its leaders.
class replication {
public:
    static constexpr duration review_interval = 200ms;

    replication(event_loop& loop, peer_post& post, controller& cluster, const configuration& configs,
                local_partitions& partitions, follower_identity self);

    void stop();

private:
    task<> follow_leaders();
    task<> review_followers();

    event_loop& loop_;
    peer_post& post_;
    controller& cluster_;
    const configuration& configs_;
    local_partitions& partitions_;
    follower_identity self_;

    std::map<std::int32_t, replica_fetcher> fetchers_;
    bool image_changed_ = true;
    condition changed_;
    task_group running_;
};

}  // namespace ferry::broker
