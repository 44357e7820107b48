#include "broker/groups/group.hpp"

namespace ferry::broker {

bool group::has_members() const {
    return !std::visit([](const auto& members) { return members.empty(); }, membership);
}

bool group::is_unused() const {
    return !has_members() && offsets.empty() && (classic() == nullptr || !classic()->expects_members());
}

wire::list_groups::response_group group::summary() const {
    if (const classic_group* members = classic()) {
        return {id_, members->protocol_type(), std::string{members->state_name()}, "classic"};
    }
    return {id_, std::string{consumer_protocol_type}, std::string{consumer()->state_name()}, "consumer"};
}

std::optional<std::set<std::string>> group::topics_in_use(const cluster_image& cluster) const {
    if (!has_members()) {
        return std::set<std::string>{};
    }
    return classic() != nullptr ? classic()->subscribed_topics() : consumer()->subscribed_topics(cluster);
}

// KIP-211: an offset ages from its commit, but not while members read its topic. In a classic group that once
// had members, all of them age from when the last one left.
void group::expire_offsets(group_step& step) {
    const classic_group* members = classic();
    const std::optional<std::set<std::string>> in_use = topics_in_use(step.cluster);
    if (!in_use || (members != nullptr && !members->empty() && !members->stable())) {
        return;
    }
    const bool was_left = members != nullptr && members->empty() && !members->protocol_type().empty();
    const std::optional<wall_time> left_at = was_left ? members->state_since() : std::nullopt;
    const auto has_expired = [&](const topic_partition& where, const committed_offset& offset) {
        const wall_time expires = offset.expire_timestamp >= 0
                                      ? wall_time_from_millis(offset.expire_timestamp)
                                      : left_at.value_or(wall_time_from_millis(offset.commit_timestamp)) +
                                            step.settings.offsets_retention;
        return expires <= step.wall && !in_use->contains(where.topic) && !offsets.is_pending(where);
    };
    drop_offsets(offsets.select(has_expired), step);
}

// A topic that is made again under its name starts at offset 0, where the old offsets would skip records.
void group::drop_offsets_of_deleted_topics(group_step& step) {
    const auto is_orphan = [&](const topic_partition& where, const committed_offset& offset) {
        const topic_info* topic = step.cluster.find_topic(where.topic);
        return topic == nullptr || (offset.topic_id.known() && offset.topic_id != topic->id);
    };
    drop_offsets(offsets.select(is_orphan), step);
}

void group::drop_offsets(const std::vector<topic_partition>& partitions, group_step& step) {
    for (const topic_partition& where : partitions) {
        offsets.erase(where);
        step.records.push_back(offset_tombstone(id_, where));
    }
}

void group::write_membership_tombstones(group_step& step) const {
    std::visit([&](const auto& members) { members.write_tombstones(step); }, membership);
}

}  // namespace ferry::broker
