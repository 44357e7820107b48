#pragma once

#include <optional>
#include <string>

#include "replicator/mirror_maker/record_marks.hpp"

namespace ferry::replicator {

// Where MirrorMaker 2 has stopped in one partition.
struct stopping_point {
    enum class kind : std::uint8_t {
        not_begun,  // Ferry starts as it would without it.
        certain,
        safe,     // Going on from here may repeat records.
        unknown,  // Only the source's start is safe.
    };

    kind is{};
    std::int64_t next = 0;      // The first source offset to copy.
    std::int64_t copy_end = 0;  // All this holds only while the copy ends here.
    std::optional<std::int64_t> saved;
    std::string doubt;  // In whole sentences.
};

struct stopping_question {
    marked_log original;
    marked_log copy;
    std::int64_t copy_end = 0;
    std::optional<std::int64_t> saved;  // The last offset that MirrorMaker 2 has noted as copied.
};

// Each holds a page of records and their marks.
inline constexpr std::size_t stopping_searches_max = 16;

// It only reads. Both views must have the partitions.
task<result<stopping_point>> find_stopping_point(stopping_question asked);

}  // namespace ferry::replicator
