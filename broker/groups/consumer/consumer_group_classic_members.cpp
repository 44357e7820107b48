// Members with the classic protocol in a KIP-848 group, so that an application can change protocol one
// instance at a time. JoinGroup stands in for a full heartbeat, the generation for the member's epoch, and
// SyncGroup fetches the assignment that the broker made.

#include <algorithm>

#include "broker/groups/consumer/consumer_group.hpp"

namespace ferry::broker {
namespace {

using classic_terms = wire::consumer_group_state::member_classic_terms;

classic_terms terms_of(std::chrono::milliseconds session_timeout, const protocol_list& protocols) {
    classic_terms terms{.session_timeout_ms = static_cast<std::int32_t>(session_timeout.count())};
    for (const auto& protocol : protocols) {
        terms.supported_protocols.push_back({protocol.name, protocol.metadata});
    }
    return terms;
}

// Leaves out the topics that no longer exist.
template <class Topic>
partition_set resolve_partitions(const std::vector<Topic>& topics, const cluster_image& cluster) {
    partition_set partitions;
    for (const Topic& named : topics) {
        if (const topic_info* topic = cluster.find_topic(named.topic)) {
            for (const std::int32_t index : named.partitions) {
                partitions.insert({topic->id, index});
            }
        }
    }
    return partitions;
}

outcome<consumer_member> adopt_member(const classic_member& old, std::int32_t epoch,
                                      const cluster_image& cluster) {
    const auto subscription = read_consumer_protocol<classic_subscription>(old.protocols.front().metadata);
    const auto assignment = old.assignment.empty()
                                ? classic_assignment{}
                                : read_consumer_protocol<classic_assignment>(old.assignment);
    // Kafka Streams, for one, sends its members more than partitions, which the broker cannot make up.
    if (!subscription || !assignment || !assignment->user_data.empty()) {
        return refuse(
            error_code::group_id_not_found,
            "The group's members use an assignor of their own. Stop them all, then change protocol.");
    }
    consumer_member member{
        .profile = {.instance_id = old.instance_id,
                    .rack_id = subscription->rack_id,
                    .client_id = old.client.id,
                    .client_host = old.client.host,
                    .subscribed_topic_names = subscription->topics,
                    .rebalance_timeout_ms = static_cast<std::int32_t>(old.rebalance_timeout.count()),
                    .classic_member_metadata = terms_of(old.session_timeout, old.protocols)},
        .target = resolve_partitions(assignment->assigned_partitions, cluster),
        .progress = {.epoch = epoch, .previous_epoch = epoch}};
    std::ranges::sort(member.profile.subscribed_topic_names);
    for (const partition_id& partition : member.target) {
        member.progress.assigned[partition] = epoch;
    }
    return member;
}

shared_bytes assignment_for(const consumer_member& member, const cluster_image& cluster) {
    classic_assignment assignment;
    for (auto& held :
         by_topic<wire::consumer_group_state::target_topic>(partitions_of(member.progress.assigned))) {
        if (const topic_info* topic = cluster.find_topic(held.topic_id)) {
            assignment.assigned_partitions.push_back({topic->name, std::move(held.partitions)});
        }
    }
    const shared_bytes& subscription =
        member.profile.classic_member_metadata->supported_protocols.front().metadata;
    return encode_value(consumer_protocol_version(subscription).value_or(0), assignment);
}

}  // namespace

outcome<consumer_group> consumer_group::adopt(const std::string& id, classic_group& old, group_step& step) {
    if (old.protocol_type() != consumer_protocol_type) {
        return refuse(error_code::group_id_not_found, "Group {} is not one of consumers.", id);
    }
    if (old.members().size() >= step.settings.consumer_members_max) {
        return refuse(error_code::group_max_size_reached, "The group already has {} members.",
                      old.members().size());
    }
    consumer_group group{id};
    group.epoch_ = std::max(group.epoch_, old.generation());
    for (const auto& [member_id, member] : old.members()) {
        TRY_ASSIGN(group.members_[member_id], adopt_member(member, old.generation(), step.cluster));
    }
    old.dissolve(step);
    group.write_epoch(step);
    for (const auto& member : group.members_) {
        group.write_whole_member(member, step);
    }
    group.resume(step);
    return group;
}

outcome<> consumer_group::join(const join_call& call, group_step& step) {
    const wire::join_group::request& asked = call.request;
    const auto subscription = read_consumer_protocol<classic_subscription>(
        asked.protocols.empty() ? shared_bytes{} : asked.protocols.front().metadata);
    if (asked.protocol_type != consumer_protocol_type || !subscription) {
        return refuse(error_code::inconsistent_group_protocol);
    }
    const std::string id = asked.member_id.empty() ? call.new_member_id(step.random) : asked.member_id;
    if (call.needs_invitation()) {
        call.invite(id, step);
        return {};
    }
    const std::size_t count_before = members_.size();
    TRY_ASSIGN(const member_map::iterator entry, enrol_classic(asked, id, step));
    consumer_member& member = entry->second;
    const request beat{.instance_id = asked.group_instance_id,
                       .rack_id = subscription->rack_id,
                       .rebalance_timeout_ms = static_cast<std::int32_t>(call.rebalance_timeout().count()),
                       .subscribed_topic_names = subscription->topics,
                       .subscribed_topic_regex = ""};
    const bool resubscribed =
        update_profile(entry, beat, call.client,
                       terms_of(std::chrono::milliseconds{asked.session_timeout_ms}, asked.protocols), step);
    follow_changes(resubscribed || members_.size() != count_before, step);
    advance(entry, resolve_partitions(subscription->owned_partitions, step.cluster), step);
    member.classic_call_due = step.deadline_in(call.rebalance_timeout());

    step.replies.emplace_back(call.ticket,
                              wire::join_group::response{.generation_id = member.progress.epoch,
                                                         .protocol_type = asked.protocol_type,
                                                         .protocol_name = asked.protocols.front().name,
                                                         .member_id = id});
    return {};
}

outcome<consumer_group::member_map::iterator> consumer_group::enrol_classic(
    const wire::join_group::request& asked, const std::string& id, group_step& step) {
    if (!asked.group_instance_id) {
        return find_or_add(id, step);
    }
    if (!asked.member_id.empty()) {
        return identify(id, asked.group_instance_id);
    }
    // A classic static member does not leave when it stops, so its successor need not wait for that.
    const auto holder = find_instance(*asked.group_instance_id);
    return holder == members_.end() ? find_or_add(id, step) : take_over(holder, id, step);
}

outcome<consumer_member*> consumer_group::identify_classic(const std::string& member_id,
                                                           const std::optional<std::string>& instance_id,
                                                           std::int32_t generation, group_step& step) {
    TRY_ASSIGN(const member_map::iterator entry, identify(member_id, instance_id));
    consumer_member& member = entry->second;
    if (!member.is_classic()) {
        return refuse(error_code::unknown_member_id);
    }
    if (generation != member.progress.epoch) {
        return refuse(error_code::illegal_generation);
    }
    keep_alive(member, step);
    follow_changes(false, step);
    return &member;
}

outcome<> consumer_group::sync(const wire::sync_group::request& asked, reply_ticket ticket,
                               group_step& step) {
    TRY_ASSIGN(consumer_member* const member,
               identify_classic(asked.member_id, asked.group_instance_id, asked.generation_id, step));
    // One that is revoking keeps its old epoch, and learns here what it may keep.
    if (member->progress.epoch < epoch_ && member->progress.now != member_progress::state::revoking) {
        return refuse(error_code::rebalance_in_progress);
    }
    member->classic_call_due.reset();
    step.replies.emplace_back(
        ticket, wire::sync_group::response{.protocol_type = asked.protocol_type,
                                           .protocol_name = asked.protocol_name,
                                           .assignment = assignment_for(*member, step.cluster)});
    return {};
}

outcome<> consumer_group::heartbeat(const wire::heartbeat::request& asked, group_step& step) {
    TRY_ASSIGN(consumer_member* const member,
               identify_classic(asked.member_id, asked.group_instance_id, asked.generation_id, step));
    const member_progress& progress = member->progress;
    const auto is_out_of_reach = [&](const partition_id& each) {
        return !progress.assigned.contains(each) && held_.contains(each);
    };
    const bool can_take_all = progress.now == member_progress::state::awaiting_release &&
                              std::ranges::none_of(member->target, is_out_of_reach);
    if (progress.epoch == epoch_ && progress.now != member_progress::state::revoking && !can_take_all) {
        return {};
    }
    if (!member->classic_call_due) {
        member->classic_call_due =
            step.deadline_in(std::chrono::milliseconds{member->profile.rebalance_timeout_ms});
    }
    return refuse(error_code::rebalance_in_progress);
}

}  // namespace ferry::broker
