#pragma once

#include "broker/log/batch_scanner.hpp"
#include "broker/log/sparse_index.hpp"
#include "broker/log/transaction_index.hpp"

namespace ferry::broker {

struct located_batch {
    std::uint64_t position = 0;
    kafka::batch_header header;
};

// A .log file and its indexes. Every call that gives a result may block. Its log does the locking.
class segment {
public:
    // Indexes hold positions, and offsets from the base, in 31 bits.
    static constexpr std::int64_t span_max = std::numeric_limits<std::int32_t>::max();

    segment(file_cache& cache, const std::string& directory, std::int64_t base_offset, std::int64_t now_ms,
            std::string_view name_suffix = {});

    result<> create();
    // False if an index must be built again.
    result<bool> load();
    // Forgets the batches from `offset` on, and some before, so that they can be tracked again. Gives the
    // part of the file that they are in, and leaves the files as they are.
    result<file_range> rewind(std::int64_t offset);

    [[nodiscard]] const std::string& path() const { return log_.path(); }
    [[nodiscard]] std::int64_t base_offset() const { return base_offset_; }
    [[nodiscard]] std::uint64_t size() const { return size_; }
    [[nodiscard]] std::int64_t max_timestamp() const { return latest_.key; }
    // For ages. Without timestamps, these give when this process first saw the segment, and last wrote it.
    [[nodiscard]] std::int64_t first_time_ms() const { return first_time_ms_; }
    [[nodiscard]] std::int64_t last_time_ms() const { return latest_.key >= 0 ? latest_.key : touched_ms_; }
    [[nodiscard]] transaction_index& aborted() { return aborted_; }
    [[nodiscard]] const transaction_index& aborted() const { return aborted_; }

    // Writes behind the last tracked batch. Readers see the bytes only once they are tracked.
    [[nodiscard]] result<> write(std::span<const byte_view> batches) const;
    [[nodiscard]] result<> cut_untracked() const;
    void track(const kafka::batch_header& batch, std::uint64_t index_interval_bytes, std::int64_t now_ms);

    [[nodiscard]] result<> sync_log() const { return log_.sync(); }
    result<> write_indexes();
    result<> sync_indexes();

    // The first batch that ends at or after the offset.
    [[nodiscard]] result<std::optional<located_batch>> find(std::int64_t offset) const;
    // From `first`, the most whole batches that end by `position_max` and start below `offset_end`. Also
    // gives the last of them.
    [[nodiscard]] result<located_batch> last_within(const located_batch& first, std::uint64_t position_max,
                                                    std::int64_t offset_end) const;
    // No record before this slice is as late as the timestamp.
    [[nodiscard]] result<file_range> slice_from_time(std::int64_t timestamp) const;
    [[nodiscard]] result<file_range> slice(std::uint64_t position, std::uint64_t end) const;
    [[nodiscard]] result<file_range> whole() const { return slice(0, size_); }

private:
    [[nodiscard]] result<located_batch> batch_at(std::uint64_t position) const;

    std::int64_t base_offset_;
    cached_file log_;
    sparse_index offsets_;
    sparse_index times_;
    transaction_index aborted_;
    std::uint64_t size_ = 0;
    index_entry latest_{kafka::no_timestamp, 0};  // The greatest timestamp, and where its batch ends.
    std::int64_t first_time_ms_;
    std::int64_t touched_ms_;
};

// Removes the files. The .log goes first: an index without it is ignored, while a .log would be indexed
// again.
result<> remove_segment_files(disk& files, const std::string& directory, std::int64_t base_offset);

}  // namespace ferry::broker
