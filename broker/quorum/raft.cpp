#include "broker/quorum/raft.hpp"

// Terms and elections. The log's replication is in raft_replication.cpp.
namespace ferry::broker {
namespace {

// Such a message carries a term that has not begun, and may never.
bool names_next_term(const raft_message& message) {
    const auto* request = std::get_if<vote_request>(&message.body);
    const auto* reply = std::get_if<vote_reply>(&message.body);
    return (request != nullptr && request->is_trial) ||
           (reply != nullptr && reply->is_trial && reply->granted);
}

}  // namespace

raft::raft(std::int32_t self, node_list voters, raft_record stored, random_source& random, instant now)
    : self_{self},
      voters_{std::move(voters)},
      random_{random},
      now_{now},
      term_{stored.term},
      voted_for_{stored.voted_for},
      log_{stored.snapshot.value_or(raft_snapshot{}), std::move(stored.entries)},
      committed_{log_.snapshot().index},
      timer_{now} {
    if (has_node(voters_, self_) && voters_.size() > 1) {
        restart_timer();
    }
}

void raft::receive(std::int32_t from, raft_message message, instant now) {
    now_ = now;
    if (!has_node(voters_, from) && !std::holds_alternative<append_reply>(message.body) &&
        !std::holds_alternative<observer_greeting>(message.body)) {
        return;
    }
    if (message.term > term_ && has_node(voters_, from) && !names_next_term(message)) {
        enter_term(message.term);
    }
    std::visit([&](auto& body) { on(from, message.term, body); }, message.body);
}

raft::round raft::next_round(instant now) {
    now_ = now;
    if (leads()) {
        look_after_peers();
    } else if (now_ >= timer_) {
        forget_leader();
        if (!has_node(voters_, self_)) {
            for (const std::int32_t voter : voters_) {
                outbox_.push_back({voter, {term_, observer_greeting{}}});
            }
        } else if (!retired_) {
            stand(candidacy::trial);
        }
    }
    raft_record record{term_, voted_for_};
    const bool log_changed = log_.take_changes(record);
    const bool must_store = std::exchange(vote_changed_, false) || log_changed;
    return {must_store ? std::optional{std::move(record)} : std::nullopt, std::exchange(outbox_, {})};
}

void raft::retire() {
    retired_ = true;
    if (!leads()) {
        return;
    }
    const auto heir = std::ranges::max_element(peers_, {}, [&](const auto& entry) {
        return std::tuple{has_node(voters_, entry.first), entry.second.matched, entry.second.heard};
    });
    if (heir != peers_.end() && has_node(voters_, heir->first)) {
        outbox_.push_back({heir->first, {term_, succession{}}});
        forget_leader();
    }
}

void raft::enter_term(std::int32_t term) {
    term_ = term;
    voted_for_ = -1;
    vote_changed_ = true;
    forget_leader();
}

void raft::forget_leader() {
    leader_ = -1;
    standing_ = candidacy::none;
    peers_.clear();
    restart_timer();
}

void raft::restart_timer() {
    timer_ = now_ + election_timeout + duration{random_.below(election_timeout.count())};
}

bool raft::hears_a_leader() const {
    return leads() || (leader_ >= 0 && last_leader_ && now_ - last_leader_->second < election_timeout);
}

void raft::stand(candidacy kind) {
    const bool is_trial = kind == candidacy::trial;
    if (!is_trial) {
        enter_term(term_ + 1);
        voted_for_ = self_;
    }
    standing_ = kind;
    votes_ = {self_};
    const vote_request request{is_trial, log_.last_index(), log_.term_at(log_.last_index())};
    for (const std::int32_t voter : voters_) {
        if (voter != self_) {
            outbox_.push_back({voter, {is_trial ? term_ + 1 : term_, request}});
        }
    }
    count_votes();
}

void raft::count_votes() {
    if (!is_majority(votes_.size())) {
        return;
    }
    if (standing_ == candidacy::trial) {
        stand(candidacy::real);
    } else {
        take_office();
    }
}

void raft::on(std::int32_t from, std::int32_t term, const vote_request& request) {
    const bool is_complete = std::pair{request.last_term, request.last_index} >=
                             std::pair{log_.term_at(log_.last_index()), log_.last_index()};
    const bool is_free = request.is_trial ? term > term_ && !hears_a_leader()
                                          : term == term_ && (voted_for_ < 0 || voted_for_ == from);
    const bool granted = is_complete && is_free;
    if (granted && !request.is_trial) {
        voted_for_ = from;
        vote_changed_ = true;
        restart_timer();
    }
    outbox_.push_back({from, {granted ? term : term_, vote_reply{request.is_trial, granted}}});
}

void raft::on(std::int32_t from, std::int32_t term, const vote_reply& reply) {
    const bool answers_this_run = reply.is_trial ? standing_ == candidacy::trial && term == term_ + 1
                                                 : standing_ == candidacy::real && term == term_;
    if (reply.granted && answers_this_run && !has_node(votes_, from)) {
        votes_.push_back(from);
        count_votes();
    }
}

void raft::on(std::int32_t from, std::int32_t term, const succession& /*offer*/) {
    if (term == term_ && from == leader_ && has_node(voters_, self_) && !retired_) {
        stand(candidacy::real);
    }
}

}  // namespace ferry::broker
