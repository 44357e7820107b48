#include "broker/cluster/membership.hpp"

#include "base/log.hpp"

namespace ferry::broker {

membership::membership(environment& env, peer_post& post, quorum_controller& quorum,
                       local_partitions& partitions, broker_info self)
    : env_{env},
      post_{post},
      quorum_{quorum},
      partitions_{partitions},
      self_{std::move(self)},
      directory_{fmt::format("{}/{}", partitions.directory(), quorum_controller::directory_name)},
      remembering_{env.loop},
      running_{env.loop} {
    self_.peer = post.own_address();
    self_.epoch = static_cast<std::int64_t>(env.random.next() >> 2U) + 1;
}

task<result<>> membership::join() {
    CO_TRY_ASSIGN(remembered_,
                  co_await run_blocking(env_.loop, [&files = env_.files, directory = directory_] {
                      return last_run::load(files, directory);
                  }));
    const bool is_same_cluster = remembered_.cluster_id == quorum_.image().cluster_id;
    CO_TRY(co_await partitions_.open({remembered_.high_watermarks, is_same_cluster}));
    const bool may_be_short = !is_same_cluster || !remembered_.is_whole || has_lost_records(remembered_);

    // The file must not vouch for the logs before the controller has heard of a loss, nor once they take
    // writes without syncs.
    if (!syncs_writes()) {
        CO_TRY(co_await remember(false));
    }
    co_await register_self(may_be_short);
    partitions_.take_roles(self_.epoch);
    replication_.emplace(env_.loop, post_, quorum_, quorum_.configs(), partitions_,
                         follower_identity{self_.id, self_.epoch});
    running_.spawn(send_heartbeats());
    running_.spawn(stay_registered());
    running_.spawn(remember_watermarks());
    co_return {};
}

bool membership::has_lost_records(const last_run& before) const {
    return std::ranges::any_of(before.high_watermarks, [&](const auto& entry) {
        const auto replica = partitions_.find_replica(entry.first.topic_id, entry.first.index);
        return replica && (*replica)->check_usable() && (*replica)->written_end() < entry.second;
    });
}

bool membership::is_registered() const {
    const auto known = quorum_.image().brokers.find(self_.id);
    return known != quorum_.image().brokers.end() && known->second.epoch == self_.epoch;
}

task<> membership::register_self(bool may_be_short) {
    for (std::string trouble; !is_registered();) {
        const outcome<> registered = co_await quorum_.carry_out(broker_registration{self_, may_be_short});
        if (!registered) {
            if (std::exchange(trouble, registered.error().message) != registered.error().message) {
                log::warning("cannot register yet: {}", trouble);
            }
            co_await env_.loop.sleep_for(250ms);
        }
    }
}

// A registration of the process before this one may arrive late, and displace it.
task<> membership::stay_registered() {
    while (true) {
        co_await env_.loop.sleep_for(1s);
        co_await register_self(false);
    }
}

void membership::send_heartbeat() {
    broker_heartbeat heartbeat{self_.epoch, is_leaving_};
    for (const std::shared_ptr<partition>& replica : partitions_.all()) {
        if (const std::optional<replica_report> report = replica->report()) {
            heartbeat.reports.push_back(*report);
        }
    }
    if (const std::int32_t controller_id = quorum_.consensus().leader(); controller_id >= 0) {
        post_.tell(controller_id, heartbeat);
    }
}

task<> membership::send_heartbeats() {
    const std::chrono::milliseconds interval{quorum_.configs().number("broker.heartbeat.interval.ms")};
    while (true) {
        send_heartbeat();
        co_await env_.loop.sleep_for(interval);
    }
}

task<> membership::leave() {
    is_leaving_ = true;
    send_heartbeat();
    const instant deadline = env_.loop.now() + leaving_time;
    while (quorum_.image().find_live_broker(self_.id) != nullptr) {
        if (env_.loop.now() >= deadline) {
            log::warning(
                "stopping without the controller's word, so this broker's partitions were not handed over");
            break;
        }
        co_await env_.loop.sleep_for(10ms);
    }
    // It must not be cancelled while it writes, or its write could land after the last one.
    const async_mutex::guard turn = co_await remembering_.lock();
    running_.cancel();
    if (replication_) {
        replication_->stop();
    }
}

task<> membership::note_stop(bool all_synced) {
    if (const result<> stored = co_await remember(all_synced || syncs_writes()); !stored) {
        log::warning("{}", stored.error().message);
    }
}

task<result<>> membership::remember(bool is_whole) {
    const async_mutex::guard turn = co_await remembering_.lock();
    last_run now{quorum_.image().cluster_id, is_whole};
    for (const std::shared_ptr<partition>& replica : partitions_.all()) {
        // A log that could not be opened keeps its entry, so that a repair that cuts it is noticed.
        const auto before = remembered_.high_watermarks.find(replica->key());
        const bool keeps_entry = code_of(replica->check_usable()) == error_code::kafka_storage_error &&
                                 before != remembered_.high_watermarks.end();
        const std::int64_t offset = keeps_entry ? before->second : replica->high_watermark();
        if (replica->assignment().replicas.size() > 1 && offset > 0) {
            now.high_watermarks[replica->key()] = offset;
        }
    }
    if (now != remembered_) {
        CO_TRY(co_await run_blocking(env_.loop, [&files = env_.files, directory = directory_, now] {
            return now.store(files, directory);
        }));
        remembered_ = std::move(now);
    }
    co_return {};
}

task<> membership::remember_watermarks() {
    while (true) {
        if (const result<> stored = co_await remember(syncs_writes()); !stored) {
            log::debug("the high watermarks are not stored: {}", stored.error().message);
        }
        co_await env_.loop.sleep_for(watermark_interval);
    }
}

}  // namespace ferry::broker
