#pragma once

#include <cstdint>
#include <vector>

#include "base/strong_offset.hpp"

namespace ferry::checkpoint {

using source_offset = strong_offset<struct on_source>;
using target_offset = strong_offset<struct on_target>;

// Records that lie one after another on both sides. The offset map is a list of these.
struct copied_run {
    source_offset source_first;
    target_offset target_first;
    std::int64_t count = 0;

    [[nodiscard]] source_offset source_end() const { return source_first + count; }
    [[nodiscard]] target_offset target_end() const { return target_first + count; }

    friend bool operator==(const copied_run&, const copied_run&) = default;
};

// Lengthens the last run if the new one continues it.
inline void append_run(std::vector<copied_run>& runs, const copied_run& next) {
    if (!runs.empty() && runs.back().source_end() == next.source_first &&
        runs.back().target_end() == next.target_first) {
        runs.back().count += next.count;
    } else {
        runs.push_back(next);
    }
}

// The first offset that was read in one of the source's leader epochs.
struct epoch_start {
    std::int32_t epoch = -1;
    source_offset offset;

    friend bool operator==(const epoch_start&, const epoch_start&) = default;
};

enum class side : std::uint8_t { source, target };

}  // namespace ferry::checkpoint
