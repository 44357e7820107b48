#pragma once

#include <optional>
#include <vector>

#include "replicator/lane/lane_context.hpp"

namespace ferry::replicator {

// What both clusters say of one partition.
struct evidence {
    lane_partition* partition = nullptr;
    std::uint64_t verification = 0;  // The term's, before anything was asked.
    route source_route;
    route target_route;

    source_facts source;
    target_facts target;
    source_ends ends;
    std::optional<source_offset> start;  // For a new partition, unless it is the log's start.
    std::optional<kafka::active_producer> open_producer;  // One of the lane's, with a transaction open there.
    bool open_is_copied = false;                          // By the journal, that transaction was committed.

    // MirrorMaker 2 wrote the source up to here, from the target. Absent while the opposite flow cannot tell.
    std::optional<source_offset> copies_end = source_offset{};

    std::optional<error> source_failure;
    std::optional<error> target_failure;
};

// Asks about all of the partitions together, so the number of requests does not grow with them. Both views
// must be fresh, and every partition must have a leader on both sides.
task<std::vector<evidence>> gather_evidence(lane_context& lane, std::vector<lane_partition*> partitions);

// Whether the journal has a record of that partition as copied to the offset.
task<result<bool>> holds_a_copy_at(lane_context& lane, kafka::topic_partition source, target_offset offset);

}  // namespace ferry::replicator
