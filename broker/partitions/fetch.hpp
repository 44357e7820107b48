#pragma once

#include "broker/partitions/fetch_types.hpp"
#include "broker/partitions/local_partitions.hpp"

namespace ferry::broker {

struct fetch_terms {
    isolation level = isolation::read_uncommitted;
    bool by_topic_id = false;
    std::size_t bytes_min = 0;
    std::size_t bytes_max = 0;  // The first batch is given even if it is larger, so that a reader gets on.
    duration wait_max{};
    std::function<outcome<>(const fetch_key&)> may_read;  // Empty allows all.
    std::optional<follower_identity> follower;
    // For a client that named its rack: it may read from followers, and is sent to one of these (KIP-392).
    std::optional<node_list> nearer_brokers;
};

// Reads the partitions in order, after waiting until there is enough, an error, or no more time. The answers
// are in the same order. It can be cancelled at any point.
task<std::vector<fetched_partition>> fetch(event_loop& loop, const local_partitions& partitions,
                                           std::span<const fetch_position> positions, fetch_terms terms);

}  // namespace ferry::broker
