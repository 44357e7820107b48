#pragma once

#include <functional>
#include <span>

#include "base/async/task.hpp"
#include "broker/log/refusal.hpp"
#include "broker/metadata/topic_partition.hpp"
#include "kafka/records/control_record.hpp"
#include "kafka/records/record.hpp"

namespace ferry::broker {

// A record of a coordinator's topic. No value makes it a tombstone.
struct state_record {
    shared_bytes key;
    std::optional<shared_bytes> value;
};

// Gets a partition's whole history in order, with the records of open and aborted transactions.
struct replay_visitor {
    std::function<void(const kafka::batch_header&, const kafka::record_view&)> on_record;
    std::function<void(const kafka::batch_header&, kafka::control_type)> on_marker;
};

// What the group and transaction coordinators need from the partitions.
//
// A write takes its place in the log inside the call, so writes land in the order of the calls. The task only
// waits until it is durable, and gives its first offset; dropping the task does not stop the write. When a
// write fails on the disk (KAFKA_STORAGE_ERROR), so do all that were queued behind it in that partition.
class coordinator_storage {
public:
    virtual ~coordinator_storage() = default;

    // Nothing unless this node leads the partition. It can serve as the coordinator's epoch.
    [[nodiscard]] virtual std::optional<std::int32_t> leader_epoch(const topic_partition& where) const = 0;

    // One batch, so all of the records or none. Sequence numbers are not checked, but a producer's epoch is.
    virtual task<outcome<std::int64_t>> append(const topic_partition& where,
                                               std::span<const state_record> records,
                                               const kafka::producer_stamp& producer) = 0;

    // Ends a transaction in any partition. Fills in the marker's offset, leader epoch and timestamp.
    virtual task<outcome<std::int64_t>> write_marker(const topic_partition& where,
                                                     kafka::transaction_marker marker) = 0;

    // First waits for the writes that are under way.
    virtual task<outcome<>> replay(topic_partition where, replay_visitor visitor) = 0;
    // Fails if this node believes that it leads, and the other replicas do not bear that out.
    virtual task<outcome<>> confirm_leadership(topic_partition where) = 0;

    // For a group's lag. Nothing unless this node leads the partition.
    [[nodiscard]] virtual std::optional<std::int64_t> high_watermark(const topic_partition& where) const = 0;
};

}  // namespace ferry::broker
