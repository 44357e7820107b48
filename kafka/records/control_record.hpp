#pragma once

#include <optional>

#include "kafka/records/batch_view.hpp"

namespace ferry::kafka {

// Kafka's own metadata log has further types, which readers ignore.
enum class control_type : std::int16_t { abort = 0, commit = 1 };

struct control_record {
    control_type type = control_type::abort;
    std::int32_t coordinator_epoch = -1;  // For abort and commit.

    friend bool operator==(const control_record&, const control_record&) = default;
};

// The record of a control batch, or nothing if a cleaner has removed it. Does not check the CRC.
result<std::optional<control_record>> read_control_record(const batch_view& batch);

struct transaction_marker {
    std::int64_t producer_id = -1;
    std::int16_t producer_epoch = -1;
    control_record outcome;
    std::int64_t timestamp = no_timestamp;
    std::int64_t offset = 0;
    std::int32_t leader_epoch = -1;
};

// The 78 bytes that end a transaction in a partition.
shared_bytes build_marker_batch(const transaction_marker& marker);

}  // namespace ferry::kafka
