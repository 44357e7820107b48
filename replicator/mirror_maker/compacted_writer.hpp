#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checkpoint/mirror_maker/formats.hpp"
#include "kafka/client/cluster.hpp"

namespace ferry::replicator {

struct compacted_topic {
    std::string name;
    std::optional<std::int16_t> replication_factor;
    // For its creation. With one, all records go to partition 0, where its readers look. Otherwise by key.
    std::int32_t partitions = 1;
};

// Writes to one of MirrorMaker 2's topics, and creates it if it is missing. It makes one attempt.
task<result<>> write_compacted(kafka::cluster& cluster, compacted_topic topic,
                               std::vector<checkpoint::mirror_maker::keyed_record> records);

}  // namespace ferry::replicator
