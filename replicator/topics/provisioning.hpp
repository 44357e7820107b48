#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "replicator/status/flow_status.hpp"

namespace ferry::replicator {

// When a source topic drops records.
struct topic_retention {
    bool deletes = true;                            // If not, it only compacts, and both limits are absent.
    std::optional<std::chrono::milliseconds> time;  // Absent: no limit.
    std::optional<std::int64_t> bytes;              // For each partition. Absent: no limit.

    friend bool operator==(const topic_retention&, const topic_retention&) = default;
};

// A source topic whose copy exists. What a cluster will not tell is absent.
struct ready_topic {
    std::string source_name;
    std::string target_name;
    std::int32_t partitions = 0;                      // Those that both sides have.
    std::optional<std::int32_t> max_message_bytes;    // The target's.
    std::optional<topic_retention> retention;         // The source's.
    std::optional<std::string> halt_reason;           // The copy's settings would alter records.
    std::optional<std::int32_t> min_insync_replicas;  // The target's.

    friend bool operator==(const ready_topic&, const ready_topic&) = default;
};

// Each selected topic is ready or blocked. One whose copy cannot grow is both.
struct provisioning {
    std::vector<ready_topic> ready;  // By source name.
    std::vector<blocked_topic> blocked;
    std::vector<std::string> notices;  // All that hold now, not only new ones.
};

}  // namespace ferry::replicator
