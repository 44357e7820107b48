#pragma once

#include "kafka/records/batch_header.hpp"
#include "kafka/records/compression/codec_set.hpp"
#include "kafka/records/record_writer.hpp"

namespace ferry::kafka {

// Builds batches one after another, reusing its buffer.
//   builder.begin({.codec = compression::lz4});
//   builder.append(now, {.key = key, .value = value});
//   shared_bytes batch = builder.finish();
class batch_builder {
public:
    explicit batch_builder(codec_set& codecs) : codecs_{codecs} {}

    // Drops any unfinished batch. The count, last offset delta and timestamps come from the records, except
    // that `like` gives the last offset delta if its own is larger, max_timestamp with log_append_time, and
    // base_timestamp with delete_horizon. So a cleaner passes the old header, and appends what it keeps.
    void begin(const batch_header& like = {});

    // These give the record the next offset.
    void append(std::int64_t timestamp, const record_content& content);
    void append(const record_view& record) { write_record(records_, place(record.timestamp), record.body); }

    // Leaves a hole: the next record gets this offset.
    void skip_to(std::int64_t offset);

    [[nodiscard]] std::int32_t record_count() const { return header_.record_count; }
    // Of the records so far, before compression.
    [[nodiscard]] std::size_t record_bytes() const { return records_.size(); }

    // Without records, it makes the bare header that a cleaner leaves behind for a producer's sake.
    shared_bytes finish();

private:
    record_deltas place(std::int64_t timestamp) {
        if (header_.record_count++ == 0 && !header_.delete_horizon) {
            header_.base_timestamp = timestamp;
        }
        latest_timestamp_ = std::max(latest_timestamp_, timestamp);
        return {wrapping_subtract(timestamp, header_.base_timestamp), next_offset_delta_++};
    }

    codec_set& codecs_;
    batch_header header_;
    scratch_buffer records_;
    std::int64_t next_offset_delta_ = 0;
    std::int64_t latest_timestamp_ = no_timestamp;
};

}  // namespace ferry::kafka
