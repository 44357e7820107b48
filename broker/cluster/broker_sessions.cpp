#include "broker/cluster/broker_sessions.hpp"

#include "base/log.hpp"

namespace ferry::broker {
namespace {

constexpr duration session_tick = 100ms;

}  // namespace

broker_sessions::broker_sessions(event_loop& loop, peer_post& post, quorum_controller& quorum)
    : loop_{loop}, quorum_{quorum}, hurry_{loop}, running_{loop} {
    post.listen<broker_heartbeat>(
        [this](std::int32_t from, broker_heartbeat heartbeat) { hear(from, std::move(heartbeat)); });
    quorum.watch([this](const image_change& change) {
        review_is_due_ = review_is_due_ || !change.changed_topics.empty() || change.broker_configs_changed;
    });
    running_.spawn(run());
}

broker_sessions::session& broker_sessions::session_of(const broker_info& broker) {
    session& known = sessions_[broker.id];
    if (known.epoch != broker.epoch) {
        known = {broker.epoch, loop_.now()};
    }
    return known;
}

void broker_sessions::hear(std::int32_t from, broker_heartbeat heartbeat) {
    const auto broker = quorum_.image().brokers.find(from);
    if (broker == quorum_.image().brokers.end() || broker->second.epoch != heartbeat.epoch) {
        return;
    }
    if (heartbeat.is_leaving) {
        hurry_.notify_all();
    }
    session& known = session_of(broker->second);
    review_is_due_ =
        review_is_due_ || !heartbeat.reports.empty() || (known.latest && !known.latest->reports.empty());
    known.silent_since = loop_.now();
    known.latest = std::move(heartbeat);
}

// Every broker gets a whole session to find the new controller. But the one before has been silent for a
// while.
void broker_sessions::begin_anew() {
    sessions_.clear();
    term_ = quorum_.consensus().term();
    last_balanced_ = loop_.now();
    review_is_due_ = true;
    if (const auto& last = quorum_.consensus().last_leader()) {
        if (const broker_info* broker = quorum_.image().find_live_broker(last->first)) {
            session_of(*broker).silent_since =
                std::max(last->second, loop_.now() - 2 * raft::election_timeout);
        }
    }
}

std::optional<broker_fencing> broker_sessions::next_fencing() {
    const std::chrono::milliseconds timeout{quorum_.configs().number("broker.session.timeout.ms")};
    for (const auto& [id, broker] : quorum_.image().brokers) {
        const session& known = session_of(broker);
        const bool is_leaving = known.latest && known.latest->is_leaving;
        const bool is_gone = is_leaving || loop_.now() - known.silent_since > timeout;
        if (is_gone && !broker.fenced) {
            log::info("fencing broker {}, which {}", id, is_leaving ? "is stopping" : "has fallen silent");
            return broker_fencing{id, broker.epoch, true};
        }
        if (!is_gone && broker.fenced && known.latest) {
            log::info("broker {} is back", id);
            return broker_fencing{id, broker.epoch, false};
        }
    }
    return std::nullopt;
}

task<> broker_sessions::fence_and_unfence() {
    while (const std::optional<broker_fencing> fencing = next_fencing()) {
        if (!co_await quorum_.decide(*fencing)) {
            break;
        }
    }
}

task<> broker_sessions::review_partitions() {
    const configuration& configs = quorum_.configs();
    partition_review review;
    if (loop_.now() - last_balanced_ >
        std::chrono::seconds{configs.number("leader.imbalance.check.interval.seconds")}) {
        last_balanced_ = loop_.now();
        review.prefer_first_replicas = configs.flag("auto.leader.rebalance.enable");
    }
    if (!std::exchange(review_is_due_, false) && !review.prefer_first_replicas) {
        co_return;
    }
    for (const auto& [id, broker] : quorum_.image().brokers) {
        if (const session& known = session_of(broker); known.latest && !broker.fenced) {
            review.reports[id] = {broker.epoch, known.latest->reports};
        }
    }
    co_await quorum_.decide(std::move(review));
}

task<> broker_sessions::run() {
    while (true) {
        const instant due = loop_.now() + session_tick;
        co_await hurry_.wait_until(due);
        if (!quorum_.is_active()) {
            continue;
        }
        if (term_ != quorum_.consensus().term()) {
            begin_anew();
        }
        // While this process stood still, it could not have heard anyone.
        for (auto& [id, known] : sessions_) {
            known.silent_since =
                std::min(loop_.now(), known.silent_since + std::max(loop_.now() - due, duration{}));
        }
        co_await fence_and_unfence();
        co_await review_partitions();
    }
}

}  // namespace ferry::broker
