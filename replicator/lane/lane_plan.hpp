#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "checkpoint/control_state.hpp"
#include "replicator/lane/source/bandwidth_meter.hpp"
#include "replicator/lane/source/fetch_budget.hpp"
#include "replicator/status/flow_meters.hpp"
#include "replicator/topics/provisioning.hpp"

namespace ferry::replicator {

// A flow in the other direction that takes a topic over from MirrorMaker 2, under the same name.
struct opposite_takeover {
    std::string journal_topic;
    std::int32_t lanes = 0;  // 0 until it has started.

    friend auto operator<=>(const opposite_takeover&, const opposite_takeover&) = default;
};

// What a flow asks of its lanes. It is never changed once they have it, so their threads can share it.
struct lane_plan {
    std::shared_ptr<const checkpoint::control_state> control;
    std::string target_cluster_id;
    std::map<std::string, ready_topic> topics;  // By the source's name.
    std::map<std::string, std::string>
        left_out;                   // Topics that the settings select, and why they are not copied.
    std::set<std::string> two_way;  // Topics that the opposite flow writes under the same name.
    bool has_opposite = false;      // Some flow comes straight from the target to the source.
    std::map<std::string, opposite_takeover> opposite_takeovers;  // By topic.
    std::shared_ptr<bandwidth_meter> bandwidth;                   // Null without a limit.
    std::shared_ptr<flow_memory> memory;
    std::shared_ptr<flow_meters> meters;

    friend bool operator==(const lane_plan&, const lane_plan&) = default;

    // Null unless the partition exists on both sides.
    [[nodiscard]] const ready_topic* topic_of(const std::string& name, std::int32_t partition) const {
        const auto found = topics.find(name);
        return found == topics.end() || partition >= found->second.partitions ? nullptr : &found->second;
    }
};

}  // namespace ferry::replicator
