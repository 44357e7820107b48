#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "base/bytes.hpp"
#include "kafka/records/compression/compression.hpp"

namespace ferry::broker {

// A topic's configs as its logs use them. Times are milliseconds, since Kafka's go up to 2^63 - 1.
struct log_config {
    static constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

    std::uint64_t segment_bytes = 1024 * mib;
    std::int64_t segment_ms = unlimited;
    std::uint64_t index_interval_bytes = 4 * kib;

    bool delete_old = false;
    std::int64_t retention_ms = -1;  // -1 keeps all, here and below.
    std::int64_t retention_bytes = -1;

    bool compact = false;
    double dirty_ratio_min = 0.5;
    std::int64_t delete_retention_ms = unlimited;
    std::int64_t compaction_lag_min_ms = 0;
    std::int64_t compaction_lag_max_ms = unlimited;

    std::size_t batch_bytes_max = mib + 12;
    std::optional<kafka::compression> codec;  // Nothing keeps the producer's.
    bool log_append_time = false;
    std::int64_t timestamp_before_max_ms = unlimited;
    std::int64_t timestamp_after_max_ms = unlimited;

    bool sync_acks_all = true;
    std::int64_t flush_messages = unlimited;
    std::int64_t flush_ms = unlimited;
};

}  // namespace ferry::broker
