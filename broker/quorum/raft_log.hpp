#pragma once

#include "broker/quorum/raft_messages.hpp"

namespace ferry::broker {

// A snapshot and the entries behind it, in memory. It notes what has changed since it was last stored.
class raft_log {
public:
    raft_log(raft_snapshot snapshot, std::vector<raft_entry> entries)
        : snapshot_{std::move(snapshot)}, entries_{std::move(entries)} {}

    [[nodiscard]] const raft_snapshot& snapshot() const { return snapshot_; }
    [[nodiscard]] std::int64_t last_index() const { return snapshot_.index + std::ssize(entries_); }
    // These two take an index from the snapshot's on, and from behind it.
    [[nodiscard]] std::int32_t term_at(std::int64_t index) const {
        return index == snapshot_.index ? snapshot_.term : at(index).term;
    }
    [[nodiscard]] const raft_entry& at(std::int64_t index) const { return entries_.at(place_of(index)); }

    // At least one, if there is any.
    [[nodiscard]] std::vector<raft_entry> entries_from(std::int64_t index, std::size_t bytes_max) const {
        std::vector<raft_entry> found;
        for (std::size_t bytes = 0; index <= last_index() && bytes < bytes_max; ++index) {
            bytes += found.emplace_back(at(index)).payload.size() + sizeof(raft_entry);
        }
        return found;
    }

    // Drops the entries from the index on.
    void put(std::int64_t index, raft_entry entry) {
        entries_.resize(place_of(index));
        entries_.push_back(std::move(entry));
        first_changed_ = std::min(first_changed_.value_or(index), index);
    }

    // The entries behind it stay if they follow from it.
    void adopt(raft_snapshot snapshot) {
        const bool is_prefix = snapshot.index <= last_index() && term_at(snapshot.index) == snapshot.term;
        entries_.erase(entries_.begin(),
                       is_prefix ? entries_.begin() + (snapshot.index - snapshot_.index) : entries_.end());
        snapshot_ = std::move(snapshot);
        store_all();
    }

    void store_all() { all_changed_ = true; }

    // False if there is nothing to store.
    bool take_changes(raft_record& record) {
        const bool changed = all_changed_ || first_changed_;
        record.first_index = all_changed_ ? snapshot_.index + 1 : first_changed_.value_or(last_index() + 1);
        record.entries = entries_from(record.first_index, SIZE_MAX);
        if (std::exchange(all_changed_, false)) {
            record.snapshot = snapshot_;
        }
        first_changed_.reset();
        return changed;
    }

private:
    [[nodiscard]] std::size_t place_of(std::int64_t index) const { return index - snapshot_.index - 1; }

    raft_snapshot snapshot_;
    std::vector<raft_entry> entries_;
    std::optional<std::int64_t> first_changed_;
    bool all_changed_ = true;  // So a start rewrites the file, without a torn tail that it may have.
};

}  // namespace ferry::broker
