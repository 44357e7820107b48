#include "base/invariant.hpp"
#include "broker/quorum/raft.hpp"

namespace ferry::broker {

void raft::take_office() {
    leader_ = self_;
    standing_ = candidacy::none;
    stored_index_ = 0;
    for (const std::int32_t voter : voters_) {
        if (voter != self_) {
            peers_[voter] = {.next = log_.last_index() + 1, .heard = now_};
        }
    }
    // Entries of earlier terms are committed only by one of this term behind them.
    propose({});
}

std::int64_t raft::propose(shared_bytes payload) {
    INVARIANT(leads(), "only the leader appends");
    log_.put(log_.last_index() + 1, {term_, std::move(payload)});
    return log_.last_index();
}

void raft::compact(std::int64_t index, shared_bytes payload) {
    INVARIANT(index <= committed_, "a snapshot holds only what is committed");
    log_.adopt({index, log_.term_at(index), std::move(payload)});
}

void raft::stored(const raft_record& record) {
    if (leads() && record.term == term_) {
        stored_index_ = record.first_index + std::ssize(record.entries) - 1;
        advance_commit();
    }
}

void raft::look_after_peers() {
    std::erase_if(peers_, [&](const auto& entry) {
        return !has_node(voters_, entry.first) && now_ - entry.second.heard > observer_timeout;
    });
    const auto is_heard = [&](std::int32_t voter) {
        return voter == self_ || now_ - peers_.at(voter).heard < majority_timeout;
    };
    if (!is_majority(std::ranges::count_if(voters_, is_heard))) {
        return forget_leader();
    }
    for (auto& [id, each] : peers_) {
        const bool has_news = each.next <= log_.last_index() || each.told_committed < committed_;
        if ((has_news && !each.awaits_reply) || now_ - each.sent >= heartbeat_interval) {
            send_entries(id, each);
        }
    }
}

// One lot of entries is under way at a time. Until it is answered, heartbeats carry none.
void raft::send_entries(std::int32_t id, peer& to) {
    const std::int64_t previous = std::max(to.next - 1, log_.snapshot().index);
    append_request request{previous, log_.term_at(previous), committed_};
    if (!to.awaits_reply) {
        request.entries = log_.entries_from(previous + 1, append_bytes_max);
        if (to.next <= log_.snapshot().index) {
            request.snapshot = log_.snapshot();
        }
        to.told_committed = committed_;
    }
    to.awaits_reply = true;
    to.sent = now_;
    outbox_.push_back({id, {term_, std::move(request)}});
}

void raft::on(std::int32_t from, std::int32_t term, const append_reply& reply) {
    const auto found = peers_.find(from);
    if (term != term_ || found == peers_.end()) {
        return;
    }
    peer& replier = found->second;
    const std::int64_t index = std::clamp<std::int64_t>(reply.index, 0, log_.last_index());
    // A node that has lost its disk holds less than it once confirmed.
    replier.matched = reply.accepted ? std::max(replier.matched, index) : std::min(replier.matched, index);
    replier.next = (reply.accepted ? replier.matched : index) + 1;
    replier.awaits_reply = false;
    replier.heard = now_;
    if (replier.matched == log_.last_index()) {
        replier.caught_up = now_;
    }
    advance_commit();
}

void raft::advance_commit() {
    std::vector<std::int64_t> held;
    held.reserve(voters_.size());
    for (const std::int32_t voter : voters_) {
        held.push_back(voter == self_ ? stored_index_ : peers_.at(voter).matched);
    }
    std::ranges::sort(held, std::greater{});
    const std::int64_t by_majority = held[voters_.size() / 2];
    if (by_majority > committed_ && log_.term_at(by_majority) == term_) {
        committed_ = by_majority;
    }
}

void raft::on(std::int32_t from, std::int32_t /*term*/, const observer_greeting& /*greeting*/) {
    if (leads() && peers_.size() < voters_.size() + observers_max) {
        peers_.try_emplace(from, peer{.next = log_.last_index() + 1, .heard = now_});
    }
}

void raft::on(std::int32_t from, std::int32_t term, append_request& request) {
    if (term < term_) {
        outbox_.push_back({from, {term_, append_reply{}}});
        return;
    }
    forget_leader();
    leader_ = from;
    last_leader_ = {from, now_};
    outbox_.push_back({from, {term_, take_entries(request)}});
}

append_reply raft::take_entries(append_request& request) {
    if (request.snapshot && request.snapshot->index > committed_) {
        committed_ = request.snapshot->index;
        log_.adopt(*std::move(request.snapshot));
    }
    // What is committed is the same in every log.
    if (request.previous_index < committed_) {
        return {true, committed_};
    }
    if (request.previous_index > log_.last_index()) {
        return {false, log_.last_index()};
    }
    if (log_.term_at(request.previous_index) != request.previous_term) {
        return {false, committed_};
    }
    std::int64_t index = request.previous_index;
    for (raft_entry& entry : request.entries) {
        ++index;
        if (index > log_.last_index() || log_.term_at(index) != entry.term) {
            log_.put(index, std::move(entry));
        }
    }
    committed_ = std::max(committed_, std::min(request.committed, index));
    return {true, index};
}

}  // namespace ferry::broker
