#pragma once

#include "replicator/lane/lane_partition.hpp"

namespace ferry::replicator {

// The right to fetch a partition from one broker. It lapses when the partition is doubted or changes its way,
// so that a reply to an older fetch is recognised.
struct claim {
    lane_partition* partition = nullptr;
    std::uint64_t number = 0;

    [[nodiscard]] bool stands() const {
        return partition->term.fetching() && partition->term.claim == number;
    }
    [[nodiscard]] source_offset position() const { return partition->pipe.queue().fetch_position(); }
};

}  // namespace ferry::replicator
