#include "broker/cluster/replication.hpp"

namespace ferry::broker {

replication::replication(event_loop& loop, peer_post& post, controller& cluster, const configuration& configs,
                         local_partitions& partitions, follower_identity self)
    : loop_{loop},
      post_{post},
      cluster_{cluster},
      configs_{configs},
      partitions_{partitions},
      self_{self},
      changed_{loop},
      running_{loop} {
    cluster.watch([this](const image_change& /*change*/) {
        image_changed_ = true;
        changed_.notify_all();
    });
    running_.spawn(follow_leaders());
    running_.spawn(review_followers());
}

void replication::stop() {
    running_.cancel();
    fetchers_.clear();
}

task<> replication::follow_leaders() {
    while (true) {
        while (!std::exchange(image_changed_, false)) {
            co_await changed_.wait();
        }
        std::map<std::int32_t, partition_list> by_leader;
        for (const std::shared_ptr<partition>& replica : partitions_.all()) {
            if (const std::optional<std::int32_t> leader = replica->followed_leader()) {
                by_leader[*leader].push_back(replica);
            }
        }
        std::erase_if(fetchers_, [&](const auto& entry) { return !by_leader.contains(entry.first); });
        for (auto& [leader, replicas] : by_leader) {
            fetchers_.try_emplace(leader, loop_, post_, self_, leader)
                .first->second.follow(std::move(replicas));
        }
    }
}

task<> replication::review_followers() {
    const std::chrono::milliseconds lag_max{configs_.number("replica.lag.time.max.ms")};
    while (true) {
        co_await loop_.sleep_for(review_interval);
        in_sync_proposals proposals;
        for (const std::shared_ptr<partition>& replica : partitions_.all()) {
            if (std::optional<in_sync_proposal> proposal =
                    replica->review_followers(cluster_.image(), lag_max)) {
                proposals.all.push_back(*std::move(proposal));
            }
        }
        if (!proposals.all.empty()) {
            // The answer comes through the image. What it leaves open is proposed again.
            co_await cluster_.submit(std::move(proposals));
        }
    }
}

}  // namespace ferry::broker
