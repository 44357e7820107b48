#include "broker/partitions/leader_term.hpp"

namespace ferry::broker {

leader_term::leader_term(event_loop& loop, const partition_info& state, std::int64_t first_offset,
                         std::int64_t committed)
    : loop_{loop}, first_offset_{first_offset}, committed_{committed}, changed_{loop} {
    follow(state);
}

void leader_term::follow(const partition_info& state) {
    if (state.version != state_.version) {
        proposed_.reset();
    }
    std::erase_if(followers_, [&](const auto& entry) { return !has_node(state.replicas, entry.first); });
    for (const std::int32_t id : state.replicas) {
        if (id == state.leader) {
            continue;
        }
        follower& known = followers_.try_emplace(id, follower{.caught_up = loop_.now()}).first->second;
        if (has_node(state_.in_sync, id) && !has_node(state.in_sync, id)) {
            known = {};  // It must show anew that it keeps up.
        }
    }
    state_ = state;
    changed_.notify_all();
}

void leader_term::end(refusal reason) {
    ended_ = std::move(reason);
    changed_.notify_all();
}

void leader_term::note_fetch(follower_identity from, std::int64_t start, std::int64_t offset,
                             std::int64_t leader_end) {
    const auto found = followers_.find(from.id);
    if (found == followers_.end()) {
        return;
    }
    follower& known = found->second;
    const instant now = loop_.now();
    // Under a steady load it is never at the end. It keeps pace if it has what there was when it last asked.
    const bool keeps_pace = known.leader_end_then >= 0 && offset >= known.leader_end_then;
    if (offset >= leader_end || keeps_pace) {
        known.caught_up = std::max(known.caught_up, offset >= leader_end ? now : known.last_fetch);
        known.joining_until = has_node(state_.in_sync, from.id) ? instant{} : known.caught_up + joining_time;
    }
    if (start != known.start || known.confirmed_round != known.last_round) {
        changed_.notify_all();
    }
    known.confirmed_round = std::exchange(known.last_round, round_);
    known.broker_epoch = from.broker_epoch;
    known.start = start;
    known.end = offset;
    known.last_fetch = now;
    known.leader_end_then = leader_end;
}

bool leader_term::is_in_sync_at(std::int32_t follower, std::int64_t offset) const {
    const auto found = followers_.find(follower);
    return found != followers_.end() && has_node(state_.in_sync, follower) && found->second.start <= offset &&
           offset <= found->second.end;
}

bool leader_term::holds_back(std::int32_t id, const follower& known) const {
    return has_node(state_.in_sync, id) || (proposed_ && proposed_->members.contains(id)) ||
           loop_.now() < known.joining_until;
}

std::int64_t leader_term::commit(std::int64_t leader_end) {
    std::int64_t held_by_all = state_.is_under_minimum() ? committed_ : leader_end;
    for (const auto& [id, known] : followers_) {
        if (holds_back(id, known)) {
            held_by_all = std::min(held_by_all, known.end);
        }
    }
    if (held_by_all > committed_) {
        committed_ = held_by_all;
        changed_.notify_all();
    }
    return committed_;
}

std::optional<in_sync_proposal> leader_term::review(const cluster_image& image, std::int64_t leader_end,
                                                    duration lag_max) {
    if (proposed_) {
        return proposed_;
    }
    in_sync_proposal wanted{.version = state_.version, .members = {{state_.leader, -1}}};
    bool differs = false;
    for (const auto& [id, known] : followers_) {
        const bool is_member = has_node(state_.in_sync, id);
        const bool lags = known.end < leader_end && loop_.now() - known.caught_up > lag_max;
        const broker_info* broker = image.find_live_broker(id);
        // Before the term's first offset, the high watermark here may be lower than the last leader's.
        const bool may_join = broker != nullptr && broker->epoch == known.broker_epoch &&
                              known.end >= std::max(committed_, first_offset_);
        const bool belongs = !lags && (is_member || may_join);
        if (belongs) {
            wanted.members[id] = known.broker_epoch;
        }
        differs = differs || belongs != is_member;
    }
    if (differs) {
        proposed_ = std::move(wanted);
    }
    return proposed_;
}

task<outcome<>> leader_term::await_commit(std::int64_t end_offset, instant deadline) {
    while (committed_ < end_offset) {
        if (ended_) {
            co_return std::unexpected(*ended_);
        }
        if (state_.is_under_minimum()) {
            co_return refuse(error_code::not_enough_replicas_after_append);
        }
        if (!co_await changed_.wait_until(deadline)) {
            co_return refuse(error_code::request_timed_out);
        }
    }
    co_return {};
}

bool leader_term::wants_word_from(std::int32_t follower) const {
    const auto found = followers_.find(follower);
    return found != followers_.end() && found->second.confirmed_round < round_;
}

task<outcome<>> leader_term::await_confirmation(std::int64_t round, instant deadline) {
    const auto is_missing = [&](const auto& entry) {
        const auto& [id, known] = entry;
        return (holds_back(id, known) || has_node(state_.eligible, id)) && known.confirmed_round < round;
    };
    while (std::ranges::any_of(followers_, is_missing)) {
        if (ended_) {
            co_return std::unexpected(*ended_);
        }
        if (!co_await changed_.wait_until(deadline)) {
            co_return refuse(error_code::request_timed_out);
        }
    }
    co_return {};
}

task<outcome<>> leader_term::await_deletion(std::int64_t offset, instant deadline) {
    const auto still_holds_some = [&](const auto& entry) {
        return has_node(state_.in_sync, entry.first) && entry.second.start < offset;
    };
    while (std::ranges::any_of(followers_, still_holds_some)) {
        if (ended_) {
            co_return std::unexpected(*ended_);
        }
        if (!co_await changed_.wait_until(deadline)) {
            co_return refuse(error_code::request_timed_out);
        }
    }
    co_return {};
}

}  // namespace ferry::broker
