#include "checkpoint/control_state.hpp"

#include <algorithm>

namespace ferry::checkpoint {

void control_state::apply(std::int64_t offset, const decision& next) {
    end_ = offset;
    std::visit([this](const auto& kind) { take(kind); }, next);
    end_ = offset + 1;
}

bool control_state::existed_at_start(const std::string& topic, std::int32_t partition) const {
    const auto found = first_topics_.find(topic);
    return found != first_topics_.end() && partition < found->second;
}

bool control_state::paused(const std::string& topic) const {
    return flow_paused_ || paused_topics_.contains(topic);
}

bool control_state::resumed_since(const std::string& topic, std::int64_t offset) const {
    const auto found = topic_resumed_at_.find(topic);
    return flow_resumed_at_ >= offset || (found != topic_resumed_at_.end() && found->second >= offset);
}

bool control_state::reseeded(const std::string& topic, const kafka::uuid& old_target_topic_id) const {
    const auto found = reseeded_.find(topic);
    return found != reseeded_.end() && found->second == old_target_topic_id;
}

std::optional<std::string_view> control_state::held_back(const std::string& topic) const {
    const topic_standing& stands = failover_.standing(topic);
    if (failover_.is_stopped(topic)) {
        return stands.promoted_by != 0 ? "it is failed over" : "it is being failed over";
    }
    if (stands.is_held) {
        return "its copy is fenced for a failover in the other direction";
    }
    if (is_derived_ && !stands.is_handed) {
        return "no failover has handed it to this flow";
    }
    return std::nullopt;
}

bool control_state::is_failed_over() const {
    const auto is_over = [this](const auto& copy) {
        const std::string& topic = copy.second.source_topic;
        return copy.second.is_heartbeats || failover_.is_failed_over(topic) ||
               retired_topics_.contains(topic);
    };
    return failover_.has_promotions() && std::ranges::all_of(copies_, is_over);
}

const copy_origin* control_state::origin_of(const std::string& target_topic) const {
    const auto found = copies_.find(target_topic);
    return found == copies_.end() ? nullptr : &found->second;
}

// Records stay in a copy after their route has changed, so its origins only grow.
void control_state::take(const copies_note& note) {
    for (const auto& [topic, origin] : note.by_target_topic) {
        copy_origin& known = copies_[topic];
        known.keeps_name = origin.keeps_name;
        known.is_heartbeats |= origin.is_heartbeats;
        known.takes_over |= origin.takes_over;
        known.source_topic = origin.source_topic;
        known.clusters.insert(origin.clusters.begin(), origin.clusters.end());
    }
}

void control_state::take(const retire_order& order) {
    if (order.topic) {
        retired_topics_.insert(*order.topic);
    } else {
        flow_retired_ = true;
    }
}

void control_state::take(const first_topics& topics) {
    if (lanes() == 0) {
        first_topics_.insert(topics.partition_counts.begin(), topics.partition_counts.end());
    }
}

void control_state::take(const flow_layout& layout) {
    if (lanes() == 0) {
        layout_.raise_to(layout.lanes);
        source_cluster_id_ = layout.source_cluster_id;
        is_derived_ = layout.is_derived;
    }
}

void control_state::take(const lanes_raised& raise) {
    // An operation counts on knowing every lane.
    if (lanes() > 0 && !failover_.active()) {
        layout_.raise_to(raise.lanes);
    }
}

void control_state::take(const pause_order& order) {
    if (order.topic) {
        paused_topics_.insert(*order.topic);
    } else {
        flow_paused_ = true;
    }
}

void control_state::take(const resume_order& order) {
    if (!order.source_cluster_id.empty()) {
        source_cluster_id_ = order.source_cluster_id;
    }
    if (order.topic) {
        paused_topics_.erase(*order.topic);
        topic_resumed_at_[*order.topic] = end_;
    } else {
        flow_paused_ = false;
        paused_topics_.clear();
        flow_resumed_at_ = end_;
        topic_resumed_at_.clear();
    }
}

}  // namespace ferry::checkpoint
