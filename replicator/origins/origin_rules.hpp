#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "checkpoint/control_state.hpp"

// Judges loops by where records came from, whatever the clusters are called. The flows into a cluster say
// that in their journals there, so it works across deployments that know nothing of each other.
namespace ferry::replicator {

// A flow into this flow's source.
struct inbound_flow {
    std::string journal_topic;
    std::shared_ptr<const checkpoint::control_state> control;

    // Whether it writes this topic now.
    [[nodiscard]] bool writes(const std::string& topic) const;
    // Whether it comes straight from that cluster, and writes or once wrote this topic.
    [[nodiscard]] bool has_brought(const std::string& topic, const std::string& from_cluster_id) const {
        return control->origin_of(topic) != nullptr && control->source_cluster_id() == from_cluster_id;
    }
};

struct crossing {
    std::string source_cluster_id;
    std::string target_cluster_id;
    std::string target_alias;
};

struct origin_verdict {
    enum class kind : std::uint8_t {
        carry,
        skip,    // All of it came from the target.
        refuse,  // Some of it came from the target, and ferry cannot tell which.
    };

    kind is{};
    std::string reason;
    checkpoint::copy_origin origin;  // Of the copy, if it is carried.
};

// `keeps_name`: the flow would copy the topic with `naming: same`, and under that name.
origin_verdict judge_origin(const std::string& topic, bool keeps_name, const crossing& between,
                            std::span<const inbound_flow> inbound);

// Whether a producer on the source is a flow that comes straight from the target.
bool came_from(const std::string& cluster_id, std::int64_t producer_id,
               std::span<const inbound_flow> inbound);

}  // namespace ferry::replicator
