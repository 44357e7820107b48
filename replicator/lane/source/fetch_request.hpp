#pragma once

#include "kafka/client/log_access.hpp"
#include "replicator/lane/lane_partition.hpp"

namespace ferry::replicator {

namespace fetch = kafka::wire::fetch;

// Partitions of one topic must be added one after another.
inline void add_to_fetch(fetch::request& request, const lane_partition& partition, source_offset from,
                         std::size_t bytes_max) {
    const route& source = partition.term.source;
    if (request.topics.empty() || request.topics.back().topic != partition.source.topic ||
        request.topics.back().topic_id != source.topic_id) {
        request.topics.push_back({.topic = partition.source.topic, .topic_id = source.topic_id});
    }
    // The epoch makes any other leader refuse, so no log is read that was not checked for a fork.
    request.topics.back().partitions.push_back({.partition = partition.source.partition,
                                                .current_leader_epoch = source.leader_epoch,
                                                .fetch_offset = from.value,
                                                .partition_max_bytes = static_cast<std::int32_t>(bytes_max)});
}

inline source_offset stable_end_in(const fetch::response_partition& reply) {
    return {reply.last_stable_offset < 0 ? reply.high_watermark : reply.last_stable_offset};
}

}  // namespace ferry::replicator
