#pragma once

#include <atomic>
#include <shared_mutex>

#include "broker/log/log_config.hpp"
#include "broker/log/log_contents.hpp"
#include "broker/log/stored_batch.hpp"
#include "kafka/wire/uuid.hpp"

namespace ferry::broker {

// What the event loop keeps a copy of.
struct log_summary {
    std::int64_t start_offset = 0;
    std::int64_t end_offset = 0;
    producer_table producers;
    epoch_history epochs;
};

struct append_report {
    std::size_t written = 0;  // The first this many batches are in the log. The others left no trace.
    result<> outcome;
};

struct read_request {
    std::int64_t offset = 0;
    std::int64_t offset_end = 0;
    std::size_t bytes_max = 0;
    bool at_least_one_batch = false;
    bool list_aborted = false;
};

struct read_result {
    file_range batches;  // Whole ones, from one segment.
    std::int64_t next_offset = 0;
    std::vector<aborted_transaction> aborted;
};

struct timed_offset {
    std::int64_t timestamp = kafka::no_timestamp;
    std::int64_t offset = -1;
    std::int32_t leader_epoch = -1;
};

// One partition's directory. Every call that gives a result blocks, and may come from any thread: an event
// loop makes them through run_blocking. Reads do not wait for a write or a sync.
class segment_log {
public:
    // The directory is made by the first append, so an empty partition costs nothing.
    segment_log(std::shared_ptr<file_cache> cache, std::string directory, kafka::uuid topic_id)
        : cache_{std::move(cache)}, directory_{std::move(directory)}, topic_id_{topic_id} {}

    // For a directory that exists. See recover_log.
    result<> open(const log_config& config, std::int64_t now_ms);
    [[nodiscard]] log_summary summary() const;
    // Fails once the log has met a fault that only a restart can repair.
    [[nodiscard]] result<> check_usable() const;

    // These never block.
    [[nodiscard]] const std::string& directory() const { return directory_; }
    [[nodiscard]] std::uint64_t size_bytes() const { return size_bytes_; }
    [[nodiscard]] bool needs_checkpoint() const { return needs_checkpoint_; }
    // Makes a compaction or a check that is under way give up, and any later one.
    void stop_upkeep() { upkeep_stopped_ = true; }

    // The batches have their offsets, which follow the end of the log.
    append_report append(std::span<const stored_batch> batches, const log_config& config, bool sync,
                         std::int64_t now_ms);
    result<> sync();
    // Makes all durable, and writes a snapshot so that recovery need not read what is there now.
    result<> checkpoint();

    // An offset before the start gives `refused`.
    [[nodiscard]] result<read_result> read(const read_request& request) const;
    // The first record that is at least as late. Nothing for the timestamp means the latest in the log.
    [[nodiscard]] result<std::optional<timed_offset>> find_by_time(std::optional<std::int64_t> timestamp,
                                                                   std::size_t decompressed_bytes_max) const;

    // Durably hides the records before the offset. The next apply_retention frees their space.
    result<> advance_start(std::int64_t offset);
    [[nodiscard]] bool has_expired(const log_config& config, std::int64_t offset_end,
                                   std::int64_t now_ms) const;
    // Deletes whole segments, none with offsets from `offset_end` on. Gives the log's start.
    result<std::int64_t> apply_retention(const log_config& config, std::int64_t offset_end,
                                         std::int64_t now_ms);
    void forget_producers_idle_since(std::int64_t cutoff_ms);

    // For a follower. Removes the batches that end at or after the offset, and reads the rest as at a start.
    result<> truncate_to(std::int64_t offset, const log_config& config, std::int64_t now_ms);
    // Removes all, and goes on at the offset.
    result<> restart_at(std::int64_t offset, std::int64_t now_ms);

    // Gives the directory another name. All later calls fail.
    result<> move_away(const std::string& path);

private:
    friend class log_cleaner;
    friend class log_check;

    result<> append_run(std::span<const stored_batch> run, const log_config& config, bool sync,
                        std::int64_t now_ms);
    result<> roll(std::int64_t base_offset, std::int64_t now_ms);
    result<> remove_files_from(std::int64_t offset);
    result<> break_if_failed(result<> done);
    result<> write_checkpoint();
    result<> remove_spare_snapshots();
    result<> store_offsets(std::int64_t start_offset, std::int64_t cleaned_offset);
    result<> sync_or_break(const segment& which);

    std::shared_ptr<file_cache> cache_;
    std::string directory_;
    kafka::uuid topic_id_;

    // Locks are taken in this order.
    std::mutex upkeep_;                  // Held while segments may be removed or replaced.
    std::mutex writing_;                 // Held by whoever changes files or contents_.
    mutable std::shared_mutex reading_;  // Held exclusively, and briefly, to change what readers see.

    log_contents contents_;
    std::optional<error> broken_;       // The files may no longer match contents_. Guarded by reading_ alone.
    std::int64_t next_horizon_ms_ = 0;  // When compaction can next drop a tombstone. Guarded by upkeep_.

    std::atomic<std::uint64_t> size_bytes_ = 0;
    std::atomic<bool> needs_checkpoint_ = false;
    std::atomic<bool> upkeep_stopped_ = false;
};

// Nothing if the directory does not say.
result<std::optional<kafka::uuid>> read_topic_id(disk& files, const std::string& directory);

}  // namespace ferry::broker
