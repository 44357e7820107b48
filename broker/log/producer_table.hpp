#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "broker/log/refusal.hpp"
#include "kafka/records/control_record.hpp"

namespace ferry::broker {

// Clients keep at most five batches in flight, so any retry is of one of the last five.
inline constexpr std::size_t remembered_batches_max = 5;
// Of one partition. Past it, the tenth that wrote longest ago is forgotten, open transactions aside.
inline constexpr std::size_t producers_max = 100'000;

struct remembered_batch {
    std::int32_t first_sequence = -1;
    std::int32_t last_sequence = -1;
    std::int64_t first_offset = 0;
    std::int64_t last_offset = 0;
    std::int64_t timestamp = kafka::no_timestamp;
};

struct producer_state {
    std::int16_t epoch = -1;
    std::int32_t next_sequence = 0;
    std::vector<remembered_batch> batches;  // Of this epoch, the latest last.
    std::int32_t coordinator_epoch = -1;
    std::int64_t last_timestamp = kafka::no_timestamp;
    std::optional<std::int64_t> transaction_start;
    // By the broker's clock. Kafka expires by record timestamps, and so forgets who copies old records.
    std::int64_t last_write_ms = 0;
    std::int64_t markers_seen = 0;  // Since this process learned of the producer.
    bool only_expected = false;     // All that it sent was refused. See expect_retry.
};

struct ended_transaction {
    std::int64_t producer_id = -1;
    std::int64_t first_offset = 0;
    std::int64_t marker_offset = 0;
    bool aborted = false;
};

// What a partition knows about its idempotent and transactional producers.
class producer_table {
public:
    producer_table() = default;
    explicit producer_table(std::map<std::int64_t, producer_state> producers);

    [[nodiscard]] const std::map<std::int64_t, producer_state>& all() const { return producers_; }
    // Null if there is none.
    [[nodiscard]] const producer_state* find(std::int64_t producer_id) const;
    [[nodiscard]] std::optional<std::int64_t> first_open_offset() const;
    [[nodiscard]] bool in_transaction(std::int64_t producer_id, std::int16_t epoch) const;

    // The batch that this one repeats, or null.
    [[nodiscard]] const remembered_batch* find_original(const kafka::batch_header& batch) const;
    [[nodiscard]] outcome<> check_epoch(const kafka::producer_stamp& producer) const;
    [[nodiscard]] outcome<> check_sequence(const kafka::producer_stamp& producer) const;
    [[nodiscard]] outcome<> check_marker(const kafka::transaction_marker& marker) const;

    // For every batch that enters the log, in order.
    std::optional<ended_transaction> apply(const kafka::batch_header& batch,
                                           const std::optional<kafka::control_record>& marker,
                                           std::int64_t now_ms);

    // After a batch was refused. An unknown producer may start at any sequence, so the one behind it would
    // otherwise be taken, and overtake the retry.
    void expect_retry(const kafka::producer_stamp& producer, std::int64_t now_ms);

    void forget_idle_since(std::int64_t cutoff_ms);

private:
    void make_room();

    std::map<std::int64_t, producer_state> producers_;
    std::set<std::int64_t> open_starts_;
};

}  // namespace ferry::broker
