#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/time.hpp"
#include "kafka/client/cluster_view.hpp"

namespace ferry::replicator {

struct verify_order {
    std::vector<std::string> topics;  // By the source's names. Empty: all.
    std::optional<wall_time> from;
    std::optional<wall_time> until;
    std::size_t bytes_per_second = 50 * mib;  // Of both sides together.
};

struct difference {
    std::string kind;  // missing, doubled, extra or altered.
    kafka::topic_partition source;
    std::optional<std::int64_t> source_offset;
    std::optional<std::int64_t> target_offset;
    std::string explanation;  // It never quotes a record.
};

// A comparison so far.
struct verification {
    std::int32_t partitions = 0;
    std::int32_t partitions_done = 0;
    std::int64_t offsets = 0;  // The source's, for a progress bar.
    std::int64_t offsets_done = 0;
    std::int64_t equal_records = 0;
    std::int64_t compacted_records = 0;  // On one side only, because the other has cleaned them.
    std::int64_t bytes_read = 0;
    std::vector<difference> differences;  // The first of each partition.
    std::vector<std::string> notes;       // What could not be compared, and why.
};

}  // namespace ferry::replicator
