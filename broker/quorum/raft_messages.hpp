#pragma once

#include <optional>
#include <tuple>
#include <variant>
#include <vector>

#include "base/bytes.hpp"

namespace ferry::broker {

// The first entry has index 1. An empty payload is a new leader's first entry.
struct raft_entry {
    std::int32_t term = 0;
    shared_bytes payload;

    static auto fields(auto& self) { return std::tie(self.term, self.payload); }
    friend bool operator==(const raft_entry&, const raft_entry&) = default;
};

// Stands for all entries up to `index`.
struct raft_snapshot {
    std::int64_t index = 0;
    std::int32_t term = 0;
    shared_bytes payload;

    static auto fields(auto& self) { return std::tie(self.index, self.term, self.payload); }
};

// What a node must not forget, or a change to that.
struct raft_record {
    std::int32_t term = 0;
    std::int32_t voted_for = -1;
    std::optional<raft_snapshot> snapshot;  // With it, the record replaces all that came before.
    std::int64_t first_index = 1;           // The entries replace those from here on.
    std::vector<raft_entry> entries;

    static auto fields(auto& self) {
        return std::tie(self.term, self.voted_for, self.snapshot, self.first_index, self.entries);
    }
};

struct vote_request {
    bool is_trial = false;  // A pre-vote: it asks about the next term, and changes nothing.
    std::int64_t last_index = 0;
    std::int32_t last_term = 0;
};

struct vote_reply {
    bool is_trial = false;
    bool granted = false;
};

struct append_request {
    std::int64_t previous_index = 0;
    std::int32_t previous_term = 0;
    std::int64_t committed = 0;
    std::vector<raft_entry> entries;
    std::optional<raft_snapshot> snapshot;  // In place of entries that the leader no longer has.
};

struct append_reply {
    bool accepted = false;
    std::int64_t index = 0;  // Up to where the logs match, or else where the leader should try next.
};

// From a node without a vote that knows no leader.
struct observer_greeting {};

// From a leader that stops, to the voter that should stand at once.
struct succession {};

struct raft_message {
    std::int32_t term = 0;
    std::variant<vote_request, vote_reply, append_request, append_reply, observer_greeting, succession> body;
};

}  // namespace ferry::broker
