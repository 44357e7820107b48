#pragma once

#include <set>

#include "broker/log/epoch_history.hpp"
#include "broker/log/producer_table.hpp"
#include "broker/log/segment.hpp"

namespace ferry::broker {

using segment_list = std::vector<std::shared_ptr<segment>>;

// All that is known about the batches in a log's files. Appends and recovery build it in the same way.
struct log_contents {
    segment_list segments;  // None until the first append.
    producer_table producers;
    epoch_history epochs;
    std::int64_t start_offset = 0;
    std::int64_t end_offset = 0;
    std::int64_t cleaned_offset = 0;  // Compaction has seen the keys before it.
    // A snapshot is written only once all before it is synced, so the last one is where recovery begins.
    std::set<std::int64_t> snapshots;
    bool replayed = false;  // Recovery took in batches behind the snapshot that it began from.

    // Takes in a batch that `home` has just tracked.
    void apply(segment& home, const kafka::batch_header& batch,
               const std::optional<kafka::control_record>& marker, std::int64_t now_ms);

    // The last segment that starts at or before the offset, or else the first.
    [[nodiscard]] segment_list::const_iterator segment_at(std::int64_t offset) const;
    // Where the segment's offsets end: at the next one's base, or at the end of the log.
    [[nodiscard]] std::int64_t end_of(segment_list::const_iterator which) const;
    [[nodiscard]] std::uint64_t size_bytes() const;

    // The aborted transactions that have records among these offsets, by their first offsets.
    [[nodiscard]] std::vector<aborted_transaction> aborted_between(std::int64_t first,
                                                                   std::int64_t end) const;
};

}  // namespace ferry::broker
