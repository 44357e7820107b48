#pragma once

#include <functional>

#include "checkpoint/entry_chain.hpp"
#include "kafka/client/leader_queries.hpp"

namespace ferry::checkpoint {

// Reads one lane's partition of the journal. Damage is `malformed`, and a newer format is `unsupported`.
class journal_reader {
public:
    // Sees the state before an entry, and the entry. False ends the replay without applying it.
    using visitor = std::function<bool(const lane_state&, const chain_link&)>;

    journal_reader(kafka::cluster& target, kafka::topic_partition journal)
        : target_{target}, journal_{std::move(journal)} {}

    [[nodiscard]] kafka::cluster& target() const { return target_; }
    [[nodiscard]] const kafka::topic_partition& journal() const { return journal_; }

    task<result<std::int64_t>> log_start();

    // The state after the entries that are committed before `end`. It reads from the last snapshot but one
    // at most, however long the journal is.
    task<result<entry_chain>> load(std::int64_t end);

    // Where to start a replay that must include the last committed entry before `end`.
    task<result<std::int64_t>> snapshot_before(std::int64_t end);

    // Applies the entries in [from, end). An empty chain must start at a snapshot.
    task<result<>> replay(entry_chain& chain, std::int64_t from, std::int64_t end, visitor visit = {},
                          kafka::isolation level = kafka::isolation::read_committed);

private:
    using record_visitor = std::function<result<bool>(std::int64_t offset, const std::string& message)>;

    task<result<>> scan(std::int64_t from, std::int64_t end, kafka::isolation level, record_visitor visit);

    kafka::cluster& target_;
    kafka::topic_partition journal_;
};

}  // namespace ferry::checkpoint
