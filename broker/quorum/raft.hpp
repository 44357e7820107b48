#pragma once

#include <map>

#include "base/io/random.hpp"
#include "base/time.hpp"
#include "broker/metadata/cluster_image.hpp"
#include "broker/quorum/raft_log.hpp"

namespace ferry::broker {

// Raft (Ongaro, 2014) with pre-vote, a leader that steps down without a majority, snapshots, and observers.
// The voters are fixed. It does no I/O: its owner feeds it messages and the time, stores the record of each
// round, and only then sends that round's messages. They may be lost, late or doubled.
class raft {
public:
    static constexpr duration heartbeat_interval = 100ms;
    // A voter stands for election after this much silence, and up to as much again by chance.
    static constexpr duration election_timeout = 500ms;
    static constexpr duration majority_timeout = 1500ms;
    static constexpr duration observer_timeout = 10s;
    static constexpr std::size_t observers_max = 64;
    static constexpr std::size_t append_bytes_max = mib;

    struct round {
        std::optional<raft_record> to_store;
        std::vector<std::pair<std::int32_t, raft_message>> to_send;
    };

    // Another node, as the leader sees it.
    struct peer {
        std::int64_t next = 1;
        std::int64_t matched = 0;
        std::int64_t told_committed = -1;
        bool awaits_reply = false;
        instant sent;
        instant heard;
        std::optional<instant> caught_up;
    };

    // `stored` has a snapshot, if only an empty one.
    raft(std::int32_t self, node_list voters, raft_record stored, random_source& random, instant now);

    void receive(std::int32_t from, raft_message message, instant now);
    round next_round(instant now);
    void stored(const raft_record& record);
    void store_failed() { log_.store_all(); }

    // For the leader. Gives the entry's index.
    std::int64_t propose(shared_bytes payload);
    // `payload` is the state after the committed entry at `index`.
    void compact(std::int64_t index, shared_bytes payload);
    // It hands over if it leads, and stands no more.
    void retire();
    void step_down() { forget_leader(); }

    [[nodiscard]] bool leads() const { return leader_ == self_; }
    [[nodiscard]] std::int32_t leader() const { return leader_; }
    [[nodiscard]] std::int32_t term() const { return term_; }
    [[nodiscard]] std::int64_t committed() const { return committed_; }
    [[nodiscard]] const raft_log& log() const { return log_; }
    [[nodiscard]] const std::map<std::int32_t, peer>& peers() const { return peers_; }
    // The last other node that led, and when it was last heard.
    [[nodiscard]] const std::optional<std::pair<std::int32_t, instant>>& last_leader() const {
        return last_leader_;
    }

private:
    enum class candidacy : std::uint8_t { none, trial, real };

    void on(std::int32_t from, std::int32_t term, const vote_request& request);
    void on(std::int32_t from, std::int32_t term, const vote_reply& reply);
    void on(std::int32_t from, std::int32_t term, append_request& request);
    void on(std::int32_t from, std::int32_t term, const append_reply& reply);
    void on(std::int32_t from, std::int32_t term, const observer_greeting& greeting);
    void on(std::int32_t from, std::int32_t term, const succession& offer);
    append_reply take_entries(append_request& request);

    void enter_term(std::int32_t term);
    void forget_leader();
    void restart_timer();
    void stand(candidacy kind);
    void count_votes();
    void take_office();
    void look_after_peers();
    void send_entries(std::int32_t id, peer& to);
    void advance_commit();

    [[nodiscard]] bool is_majority(std::size_t count) const { return count > voters_.size() / 2; }
    [[nodiscard]] bool hears_a_leader() const;

    std::int32_t self_;
    node_list voters_;
    random_source& random_;
    instant now_;

    std::int32_t term_;
    std::int32_t voted_for_;
    bool vote_changed_ = false;
    raft_log log_;
    std::int64_t committed_;

    std::int32_t leader_ = -1;
    std::optional<std::pair<std::int32_t, instant>> last_leader_;
    instant timer_;
    candidacy standing_ = candidacy::none;
    node_list votes_;
    bool retired_ = false;

    std::map<std::int32_t, peer> peers_;
    std::int64_t stored_index_ = 0;  // In this term of office.
    std::vector<std::pair<std::int32_t, raft_message>> outbox_;
};

}  // namespace ferry::broker
