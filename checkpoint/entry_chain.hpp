#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "checkpoint/lane_state.hpp"

namespace ferry::checkpoint {

// Well under Kafka's default limit on a batch. A larger entry is written in parts.
inline constexpr std::size_t entry_part_bytes_max = 256 * kib;
// A snapshot of a million partitions would fit. A larger entry is taken for damage.
inline constexpr std::size_t entry_bytes_max = 256 * mib;

// An entry that is ready to be written.
struct sealed_entry {
    journal_entry entry;
    std::vector<shared_bytes> batches;  // Without a producer. They must get consecutive offsets.
    std::size_t size = 0;
    bool has_snapshot = false;
};

// An entry that was read, and is not applied yet.
struct chain_link {
    std::int64_t offset = 0;
    journal_entry entry;
    std::size_t size = 0;
    bool has_snapshot = false;
};

// A lane's state, and its place in the journal. Each entry names the one that it builds on, so a missing
// entry is noticed, and one from a writer that was overtaken is ignored. It does no I/O.
class entry_chain {
public:
    [[nodiscard]] const lane_state& state() const { return state_; }
    [[nodiscard]] bool empty() const { return last_entry_ < 0; }
    [[nodiscard]] std::int64_t last_entry() const { return last_entry_; }
    // The snapshot that start-up would go back to now. Nothing from there on may be trimmed.
    [[nodiscard]] std::int64_t snapshot_in_use() const { return snapshot_in_use_; }

    // Adds a snapshot when one is due, or if asked to.
    [[nodiscard]] sealed_entry seal(journal_entry entry, wall_time now, bool with_snapshot = false) const;

    // Takes the next record of the journal, and gives an entry once it has all of one. The first entry must
    // hold a snapshot, which becomes the state at once.
    result<std::optional<chain_link>> read(std::int64_t offset, const std::string& message);

    void apply(const chain_link& link);

private:
    [[nodiscard]] bool snapshot_due() const;

    lane_state state_;
    std::int64_t last_entry_ = -1;
    std::int64_t latest_snapshot_ = -1;
    std::int64_t snapshot_in_use_ = -1;
    std::size_t snapshot_bytes_ = 0;
    std::size_t bytes_since_snapshot_ = 0;

    std::string assembled_;
    std::int64_t assembled_from_ = -1;
    std::uint32_t parts_assembled_ = 0;
};

// The offset of the snapshot that a record builds on, or -1 if it is the journal's first.
result<std::int64_t> snapshot_behind(const std::string& message);

}  // namespace ferry::checkpoint
