#pragma once

#include "kafka/records/control_record.hpp"

namespace ferry::broker {

// A batch on its way into a log, with what the log needs to know about it.
struct stored_batch {
    kafka::batch_header header;
    shared_bytes bytes;
    std::optional<kafka::control_record> marker;
};

// For a batch that the broker built itself.
stored_batch to_stored_batch(shared_bytes bytes);

// Gives the batch its place in a log. The CRC does not cover these two fields.
void place_batch(stored_batch& batch, std::int64_t base_offset, std::int32_t leader_epoch);

}  // namespace ferry::broker
