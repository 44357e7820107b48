#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/simulation/checker/checker.hpp"

namespace ferry::simulation {

using event_list = std::vector<const event*>;
using log_contents = std::map<std::int64_t, const event*>;  // By offset.

// A history, indexed for the checks. It points into it.
class evidence {
public:
    explicit evidence(const history& seen);

    [[nodiscard]] const history& events() const { return events_; }
    [[nodiscard]] const event_list& all(event_kind kind) const;
    [[nodiscard]] const event* send_of(const std::string& record) const;
    // Null for a write outside a transaction, and where its commit was never asked for.
    [[nodiscard]] const event* end_of(const event& send) const;
    // Whether its producer was told that the write is committed, that it is not, or neither.
    [[nodiscard]] call_outcome fate_of(const event& send) const;

    // What was sent. If the broker set the timestamp, what was first read.
    [[nodiscard]] const std::string& content_of(const std::string& record) const;
    // When its producer heard that it is committed.
    [[nodiscard]] std::optional<std::int64_t> time_committed(const event& send) const;

    // As the final read found it.
    [[nodiscard]] const log_contents& stored(const std::string& log) const;
    // Where the final read first found the record.
    [[nodiscard]] std::optional<std::int64_t> place_of(const std::string& record,
                                                       const std::string& log) const;
    // The sends of the committed records that applications wrote to this log, deleted ones too.
    [[nodiscard]] log_contents originals(const std::string& log) const;

    // Whether the log lacks the record, and has one with its key that may have come later.
    [[nodiscard]] bool is_compacted_away(const event& send, const std::string& log) const;
    // Whether the log where it was written has dropped it, by retention or compaction.
    [[nodiscard]] bool has_expired(const event& send) const;

    // Whether a `deleted`, `cut`, `stranded` or `gap` event includes the offset.
    [[nodiscard]] bool covers(event_kind range, const std::string& log, std::int64_t offset) const;
    // Whether a report of ferry's, or a cut, excuses the record at that offset from being in the copies.
    [[nodiscard]] bool is_given_up(const std::string& log, std::int64_t offset) const;
    [[nodiscard]] bool has_route(const std::string& log, const std::string& copy) const;
    [[nodiscard]] bool is_a_copy(const std::string& log) const;

private:
    const history& events_;
    std::map<event_kind, event_list> by_kind_;
    std::map<std::string, const event*> sends_;
    std::map<std::string, const event*> ends_;
    std::map<std::string, std::string> contents_;
    std::map<std::pair<std::string, std::string>, event_list> keyed_;  // Stored sends, by key and log.
    std::map<std::string, log_contents> stored_;
    std::map<std::pair<std::string, std::string>, std::int64_t> places_;
};

// One cluster's promises to its producers and consumers.
void check_logs(const evidence& facts, verdict& found);
// The mirror's and the failover's promises about records.
void check_copies(const evidence& facts, verdict& found);
// Committed offsets, on one cluster and across them.
void check_groups(const evidence& facts, verdict& found);
// What a failover promises: one writer, and nothing torn.
void check_failovers(const evidence& facts, verdict& found);

}  // namespace ferry::simulation
