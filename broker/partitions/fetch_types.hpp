#pragma once

#include "broker/log/epoch_history.hpp"
#include "broker/log/refusal.hpp"
#include "broker/log/transaction_index.hpp"
#include "kafka/wire/record_set.hpp"
#include "kafka/wire/uuid.hpp"

namespace ferry::broker {

// A request names its topics either all by name or all by id.
struct fetch_key {
    std::string topic;
    kafka::uuid topic_id;
    std::int32_t index = 0;

    friend auto operator<=>(const fetch_key&, const fetch_key&) = default;
};

struct fetch_position {
    fetch_key key;
    std::int64_t offset = 0;
    std::int32_t bytes_max = 0;
    std::int32_t leader_epoch = -1;
    std::int32_t last_fetched_epoch = -1;
    // What a follower knows of its own log.
    std::int64_t start_offset = -1;
    std::int64_t high_watermark = -1;
};

struct partition_offsets {
    std::int64_t start = -1;
    std::int64_t last_stable = -1;
    std::int64_t high_watermark = -1;

    friend bool operator==(const partition_offsets&, const partition_offsets&) = default;
};

struct fetched_partition {
    error_code code = error_code::none;
    partition_offsets offsets;
    std::optional<epoch_end> diverges_at;  // The reader has records that this log does not.
    std::vector<aborted_transaction> aborted;
    kafka::wire::record_set records;
    std::int32_t nearer_replica = -1;  // The reader should ask that broker instead.
};

}  // namespace ferry::broker
