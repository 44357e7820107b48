#pragma once

#include <optional>
#include <string>

#include "replicator/importing/setting.hpp"

namespace ferry::replicator::importing {

struct mirror_side {
    std::string identity;  // The same for one cluster in every mirror.
    std::string alias;     // The file's name for it.
    setting_map client;    // Of the consumer, or of the producer that writes the copies.
};

// One direction of MirrorMaker 2, in whichever format it came, with each key under its connector's name for
// it.
struct mirror {
    std::string place;
    std::string flow_name;  // Empty: the usual one.
    mirror_side source;
    mirror_side target;
    setting_map copying;
    setting_map checkpointing;
    setting_map heartbeating;
    setting_map worker;

    std::string connector_name = "MirrorSourceConnector";
    // Where `worker` does not name them.
    std::string worker_group;
    std::string offsets_topic;
    std::string config_topic;
    bool heartbeats_on_source = false;
    std::optional<int> version;  // Kafka's major one.
};

}  // namespace ferry::replicator::importing
