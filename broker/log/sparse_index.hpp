#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "broker/log/file_cache.hpp"

namespace ferry::broker {

// In .index: an offset from the segment's base, and a position. In .timeindex: a timestamp, and such an
// offset.
struct index_entry {
    std::int64_t key = 0;
    std::int64_t value = 0;
};

// An index file, in which keys and values both rise. New entries wait in memory for write(), so an append to
// a log touches one file only. Recovery makes again those that a crash loses.
class sparse_index {
public:
    using test = std::function<bool(const index_entry&)>;

    enum class layout : std::uint8_t { offsets = 8, times = 12 };  // By the size of an entry.

    sparse_index(file_cache& cache, std::string path, layout kind)
        : file_{cache, std::move(path)}, entry_bytes_{std::to_underlying(kind)} {}

    result<> create();
    // False if the file is missing or is not a list of entries. The index is then empty.
    result<bool> load();
    // Drops the first entry that fails the test or is out of order, and all behind it.
    result<> keep_while(const test& holds);

    [[nodiscard]] const std::optional<index_entry>& last() const { return last_; }
    // `holds` is true for the entries up to some point, and false from there on.
    [[nodiscard]] result<std::optional<index_entry>> find_last(const test& holds) const;

    // Does nothing unless the key is above the last.
    void add(index_entry entry);
    result<> write();
    [[nodiscard]] result<> sync() const { return file_.sync(); }

private:
    [[nodiscard]] result<std::vector<index_entry>> read(std::size_t first, std::size_t count) const;

    cached_file file_;
    std::size_t entry_bytes_;
    std::size_t stored_ = 0;
    std::vector<index_entry> unwritten_;
    std::optional<index_entry> last_;
};

}  // namespace ferry::broker
