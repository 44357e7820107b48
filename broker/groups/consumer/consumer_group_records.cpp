// A KIP-848 group as it is written to __consumer_offsets, read back, and described.

#include "broker/groups/consumer/consumer_group.hpp"

namespace ferry::broker {
namespace {

namespace persisted = wire::consumer_group_state;

constexpr std::array member_record_types{group_record_type::consumer_member, group_record_type::member_target,
                                         group_record_type::member_current};

wire::consumer_group_describe::response_assignment describe_partitions(const partition_set& partitions,
                                                                       const cluster_image& cluster) {
    auto topics = by_topic<wire::consumer_group_describe::response_topic>(partitions);
    std::erase_if(topics, [&](const auto& topic) { return cluster.find_topic(topic.topic_id) == nullptr; });
    for (auto& topic : topics) {
        topic.topic_name = cluster.find_topic(topic.topic_id)->name;
    }
    return {std::move(topics)};
}

shared_bytes member_record_value(group_record_type type, const consumer_member& member) {
    switch (type) {
        case group_record_type::consumer_member: return encode_value(0, member.profile);
        case group_record_type::member_target:
            return encode_value(0, persisted::target{by_topic<persisted::target_topic>(member.target)});
        default: return encode_value(0, member.progress.stored());
    }
}

}  // namespace

// The target is computed in the step that raises the epoch, so the two epochs are always equal.
void consumer_group::write_epoch(group_step& step) const {
    step.records.push_back({group_record_key(group_record_type::consumer_group, id_),
                            encode_value(0, persisted::group{epoch_, topics_hash_})});
    step.records.push_back({group_record_key(group_record_type::target_epoch, id_),
                            encode_value(0, persisted::target_epoch{epoch_})});
}

void consumer_group::write_member(group_record_type type, const member_map::value_type& member,
                                  group_step& step) const {
    step.records.push_back(
        {member_record_key(type, id_, member.first), member_record_value(type, member.second)});
}

void consumer_group::write_whole_member(const member_map::value_type& member, group_step& step) const {
    for (const group_record_type type : member_record_types) {
        write_member(type, member, step);
    }
}

void consumer_group::write_member_tombstones(const std::string& member_id, group_step& step) const {
    for (const group_record_type type : member_record_types) {
        step.records.push_back({member_record_key(type, id_, member_id), std::nullopt});
    }
}

void consumer_group::write_tombstones(group_step& step) const {
    for (const group_record_type type :
         {group_record_type::target_epoch, group_record_type::consumer_group}) {
        step.records.push_back({group_record_key(type, id_), std::nullopt});
    }
}

// After compaction a member's records come in any order, so each of them creates the member.
result<> consumer_group::replay(group_record_type type, const std::string& member_id,
                                kafka::nullable_view value) {
    if (!value) {
        members_.erase(member_id);
    } else if (type == group_record_type::consumer_group) {
        TRY_ASSIGN(const persisted::group stored, decode_value<persisted::group>(*value));
        epoch_ = stored.epoch;
        topics_hash_ = stored.metadata_hash;
    } else if (type == group_record_type::consumer_member) {
        TRY_ASSIGN(members_[member_id].profile, decode_value<persisted::member>(*value));
    } else if (type == group_record_type::member_target) {
        TRY_ASSIGN(const persisted::target stored, decode_value<persisted::target>(*value));
        members_[member_id].target = partitions_of(stored.topic_partitions);
    } else if (type == group_record_type::member_current) {
        TRY_ASSIGN(const persisted::current stored, decode_value<persisted::current>(*value));
        members_[member_id].progress = member_progress::from(stored);
    }
    return {};
}

void consumer_group::resume(group_step& step) {
    for (auto& [id, member] : members_) {
        keep_alive(member, step);
        member.revocation_due =
            step.deadline_in(std::chrono::milliseconds{member.profile.rebalance_timeout_ms});
        index_holdings(member.progress, true);
    }
}

wire::consumer_group_describe::response_group consumer_group::describe(const cluster_image& cluster) const {
    wire::consumer_group_describe::response_group group{.group_id = id_,
                                                        .group_state = std::string{state_name()},
                                                        .group_epoch = epoch_,
                                                        .assignment_epoch = epoch_,
                                                        .assignor_name = std::string{preferred_assignor()}};
    for (const auto& [id, member] : members_) {
        const persisted::member& profile = member.profile;
        group.members.push_back(
            {.member_id = id,
             .instance_id = profile.instance_id,
             .rack_id = profile.rack_id,
             .member_epoch = member.progress.epoch,
             .client_id = profile.client_id,
             .client_host = profile.client_host,
             .subscribed_topic_names = profile.subscribed_topic_names,
             .subscribed_topic_regex = profile.subscribed_topic_regex.value_or(""),
             .assignment = describe_partitions(partitions_of(member.progress.assigned), cluster),
             .target_assignment = describe_partitions(member.target, cluster),
             .member_type = static_cast<std::int8_t>(member.is_classic() ? 0 : 1)});
    }
    return group;
}

}  // namespace ferry::broker
