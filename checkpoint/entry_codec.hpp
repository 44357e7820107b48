#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "checkpoint/lane_state.hpp"

// Entries to and from the Entry message of journal.proto. Offsets are stored as differences, so both
// directions need the state before the entry.
namespace ferry::checkpoint {

std::string encode_entry(const journal_entry& entry, const lane_state& before, bool with_snapshot);

struct decoded_entry {
    std::optional<lane_state> snapshot;  // The state before the entry.
    journal_entry entry;
};

// Without `before`, the entry must hold a snapshot. What it gives is safe to apply, whatever the bytes were.
result<decoded_entry> decode_entry(std::string_view bytes, const lane_state* before);

// One Incident message, for an instance to show to others.
std::string encode_incident(const incident& event);
std::optional<incident> decode_incident(const std::string& bytes);

}  // namespace ferry::checkpoint
