#pragma once

#include <span>
#include <vector>

#include "base/io/disk.hpp"

namespace ferry::broker {

struct aborted_transaction {
    std::int64_t producer_id = -1;
    std::int64_t first_offset = 0;
    std::int64_t marker_offset = 0;
    std::int64_t stable_offset = 0;  // Every transaction that began before this had ended by the marker.
};

// A .txnindex file: the transactions whose abort markers are in one segment. It exists only if there are any.
class transaction_index {
public:
    transaction_index(disk& files, std::string path) : files_{files}, path_{std::move(path)} {}

    // False if the file is not a list of entries.
    result<bool> load();
    void forget_from(std::int64_t offset);
    void add(const aborted_transaction& aborted) { entries_.push_back(aborted); }
    // Writes and syncs.
    result<> store();

    // In the order of their markers.
    [[nodiscard]] std::span<const aborted_transaction> entries() const { return entries_; }

private:
    disk& files_;
    std::string path_;
    std::vector<aborted_transaction> entries_;
    std::size_t stored_ = 0;
    bool file_has_more_ = false;
};

}  // namespace ferry::broker
