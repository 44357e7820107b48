#pragma once

#include <cstdint>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "kafka/records/compression/compression.hpp"

namespace ferry::kafka {

// The offset and length that start every batch, and that the length does not count.
inline constexpr std::size_t batch_prefix_bytes = 12;
inline constexpr std::size_t batch_header_bytes = 61;
inline constexpr std::int8_t current_magic = 2;
inline constexpr std::int64_t no_timestamp = -1;

// Who wrote a batch. The default is a producer without idempotence.
struct producer_stamp {
    std::int64_t id = -1;
    std::int16_t epoch = -1;
    std::int32_t base_sequence = -1;
    bool transactional = false;

    friend bool operator==(const producer_stamp&, const producer_stamp&) = default;
};

// Sequence numbers wrap to 0 after 2^31 - 1.
constexpr std::int32_t sequence_after(std::int32_t sequence, std::int64_t count) {
    return static_cast<std::int32_t>((sequence + count) & 0x7fff'ffff);
}

// A message in an old format (magic 0 or 1) appears as a batch of one record. If it is compressed it holds
// more, and its offset is that of the last.
struct batch_header {
    std::int64_t base_offset = 0;
    std::size_t size = 0;  // Of the whole batch.
    std::int32_t leader_epoch = -1;
    std::int8_t magic = current_magic;
    std::uint32_t crc = 0;
    compression codec = compression::none;  // As found: a peer may send a value without a name.
    bool log_append_time = false;           // Every record's timestamp is then max_timestamp.
    bool control = false;
    bool delete_horizon = false;  // base_timestamp is then the horizon. Deltas still count from it.
    std::int32_t last_offset_delta = 0;
    std::int64_t base_timestamp = no_timestamp;
    std::int64_t max_timestamp = no_timestamp;
    producer_stamp producer;
    std::int32_t record_count = 0;

    [[nodiscard]] std::int64_t last_offset() const { return base_offset + last_offset_delta; }
    [[nodiscard]] std::int64_t next_offset() const { return last_offset() + 1; }
    [[nodiscard]] std::int32_t last_sequence() const {
        return producer.base_sequence < 0 ? -1 : sequence_after(producer.base_sequence, last_offset_delta);
    }
    // Compaction has removed no record.
    [[nodiscard]] bool dense() const { return record_count == std::int64_t{last_offset_delta} + 1; }

    friend bool operator==(const batch_header&, const batch_header&) = default;
};

// `bytes` starts with a batch, and need not go on past its header. The CRC is not checked.
result<batch_header> read_batch_header(byte_view bytes);

// The three functions below write into a whole batch of the current format, and take its size from `batch`.

// For a new batch whose records are in place. Computes the CRC.
void seal_batch(byte_span batch, const batch_header& header);

// For a batch that has a header. Patches the CRC, so a damaged batch stays damaged.
void rewrite_batch_header(byte_span batch, const batch_header& header);

// Makes a fetched batch one that `producer` can send. May be repeated on the same bytes.
void restamp_batch(byte_span batch, const producer_stamp& producer);

}  // namespace ferry::kafka
