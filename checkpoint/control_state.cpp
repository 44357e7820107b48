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

void control_state::take(const first_topics& topics) {
    if (lanes_ == 0) {
        first_topics_.insert(topics.partition_counts.begin(), topics.partition_counts.end());
    }
}

void control_state::take(const flow_layout& layout) {
    if (lanes_ == 0) {
        lanes_ = std::max(layout.lanes, 0);
        source_cluster_id_ = layout.source_cluster_id;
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
