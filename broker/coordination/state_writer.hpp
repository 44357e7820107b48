#pragma once

#include <deque>

#include "base/async/condition.hpp"
#include "broker/partitions/coordinator_storage.hpp"

namespace ferry::broker {

// Writes one partition of a coordinator's topic. The coordinator changes its memory first and writes after,
// so it answers a client only once settle() has succeeded, and starts afresh from the log if a write fails.
class state_writer {
public:
    state_writer(event_loop& loop, coordinator_storage& storage, topic_partition where)
        : storage_{storage}, where_{std::move(where)}, issued_one_{loop}, progressed_{loop} {}

    // All of the records or none. Writes land in the order of these calls.
    void append(std::span<const state_record> records, const kafka::producer_stamp& producer = {});
    // The marker has its place at once. The task gives what became of it.
    task<error_code> append_marker(const kafka::transaction_marker& marker);

    // Waits until all that was written so far is durable. NOT_COORDINATOR if it may never be.
    task<outcome<>> settle();

    // Must be running for writes to settle. Ends with the first one that fails.
    task<refusal> follow_writes();

    void close();
    [[nodiscard]] bool closed() const { return closed_; }

private:
    void track(task<outcome<std::int64_t>> write);

    task<error_code> fate_of(std::uint64_t write);

    coordinator_storage& storage_;
    topic_partition where_;
    std::deque<task<outcome<std::int64_t>>> under_way_;  // Each has a request or a timer behind it.
    std::uint64_t issued_ = 0;
    std::uint64_t durable_ = 0;
    error_code failure_ = error_code::not_coordinator;  // Of the first write that is not durable.
    bool closed_ = false;
    condition issued_one_;
    condition progressed_;
};

}  // namespace ferry::broker
