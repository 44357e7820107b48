#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "checkpoint/journal_reader.hpp"
#include "checkpoint/run_block.hpp"

namespace ferry::checkpoint {

// A block takes about a megabyte. The one that was read longest ago is dropped, and read again when needed.
inline constexpr std::size_t cached_blocks_max = 8;
// The index holds this many partitions' marks at most, over all its snapshots. When full, it starts over.
inline constexpr std::size_t indexed_marks_max = 128 * kib;
// For each partition, the latest.
inline constexpr std::size_t interruptions_max = 16;

// Where a reader that stands at some offset on one side must stand on the other.
struct counterpart {
    enum class kind : std::uint8_t {
        record,   // At the first record that it has not read.
        end,      // It has read all that is copied. On the source this is the position.
        trimmed,  // That record is no longer in the map, since the target has dropped it.
    };

    kind is{};
    std::int64_t offset = 0;
    std::int64_t read_end = 0;  // After the last copied record that it has read, or 0.
};

// Offsets of a copy, between two of its runs, that the marker of the lane's commit does not explain. They
// hold aborted records, or somebody else's.
struct interruption {
    target_offset first;
    target_offset end;
};

// One lane's offset map, read from its journal. It follows the journal's end, keeps the newest runs in
// memory, and finds older ones by a binary search over the snapshots. Run one of its tasks at a time.
class offset_map {
public:
    offset_map(kafka::cluster& cluster, kafka::topic_partition journal)
        : reader_{cluster, std::move(journal)} {}

    // Reads all that is committed. With `patience` it also waits for an entry that is being committed, since
    // readers may see that entry's records before its own marker is written.
    task<result<>> catch_up(duration patience = {});

    [[nodiscard]] const lane_state& state() const { return chain_.state(); }

    // In the partition's present history. What an earlier lane copied is looked up in that lane's journal.
    task<result<counterpart>> translate(slot partition, side given, std::int64_t offset);
    // Whether that needs no search of the journal.
    [[nodiscard]] bool is_at_hand(slot partition, side given, std::int64_t offset) const;
    // Among the entries that it has followed, oldest first.
    [[nodiscard]] std::vector<interruption> interruptions(slot partition) const;

private:
    struct sighting {
        std::optional<found_record> record;   // Absent if it is not copied yet,
        std::optional<copy_mark> trimmed_to;  // or no longer in the map.
    };

    task<result<std::int64_t>> committed_end(duration patience);
    task<result<>> read_up_to(std::int64_t end);
    void note_interruptions(const lane_state& before, const journal_entry& entry);
    void keep(run_block block);
    void index(std::int64_t snapshot, copy_marks marks);

    [[nodiscard]] const run_block* block_at_hand(const run_search& search) const;
    [[nodiscard]] bool finds_at_hand(run_search search) const;
    task<result<sighting>> locate(run_search search);
    task<result<sighting>> locate_in_forerunner(run_search search);
    task<result<counterpart>> search_runs(run_search search);
    task<result<std::int64_t>> bisect(const run_search& search, std::int64_t start);
    task<result<copy_marks>> marks_at(std::int64_t snapshot);
    task<result<>> read_block(std::int64_t snapshot);

    journal_reader reader_;
    entry_chain chain_;
    std::int64_t end_ = 0;
    std::optional<run_block> newest_;
    std::deque<run_block> cached_;
    std::map<slot, std::vector<interruption>> interruptions_;
    std::map<std::int64_t, copy_marks> index_;                         // By the snapshot's offset.
    std::map<std::int32_t, std::unique_ptr<offset_map>> forerunners_;  // By lane.
};

}  // namespace ferry::checkpoint
