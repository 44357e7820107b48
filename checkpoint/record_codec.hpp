#pragma once

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "checkpoint/journal.pb.h"
#include "checkpoint/lane_state.hpp"
#include "kafka/client/log_access.hpp"

// For this folder only: the journal's messages as Kafka records, and as the structs that the rest uses.
namespace ferry::checkpoint {

inline constexpr char journal_format_version = 1;

// A batch of one record, without a producer.
shared_bytes to_batch(const google::protobuf::MessageLite& message, wall_time now);

struct stored_record {
    std::int64_t offset = 0;
    std::string message;
};

// The records of a page from `first_offset` on. Fails on one that this release cannot have written.
result<std::vector<stored_record>> records_of(const kafka::log_page& page, std::int64_t first_offset);

std::string store_id(const kafka::uuid& id);
kafka::uuid load_id(const std::string& bytes);

void store(const epoch_start& start, stored::EpochStart& out);
void store(const partition_record& record, stored::Partition& out);
void store(const incident& event, stored::Incident& out);

epoch_start load(const stored::EpochStart& in);
partition_record load(const stored::Partition& in);
incident load(const stored::Incident& in);

}  // namespace ferry::checkpoint
