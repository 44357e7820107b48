#include "broker/groups/consumer/consumer_group.hpp"

#include <algorithm>

#include <xxhash.h>

#include "broker/groups/consumer/heartbeat_rules.hpp"
#include "broker/groups/consumer/subscription.hpp"

namespace ferry::broker {
namespace {

std::int64_t hash_of(const partition_counts& topics) {
    std::uint64_t hash = 0;
    for (const auto& [id, count] : topics) {
        hash = XXH64(id.bytes.data(), id.bytes.size(), hash + count);
    }
    return static_cast<std::int64_t>(hash);
}

std::string new_consumer_member_id(random_source& random) {
    kafka::uuid id;
    random.fill(id.bytes);
    return id.text();
}

template <class T>
void update_if_given(T& kept, const std::optional<T>& given) {
    if (given) {
        kept = *given;
    }
}

template <class T>
void update_if_given(std::optional<T>& kept, const std::optional<T>& given) {
    if (given) {
        kept = given;
    }
}

// A client sends everything when it joins and after an error, and must then be told everything.
bool is_full_heartbeat(const consumer_group::request& beat) {
    return beat.rebalance_timeout_ms != -1 && beat.topic_partitions &&
           (beat.subscribed_topic_names || beat.subscribed_topic_regex);
}

}  // namespace

outcome<consumer_group::response> consumer_group::heartbeat(const request& beat,
                                                            const client_identity& client, group_step& step) {
    if (beat.member_epoch < joining_epoch) {
        return depart(beat, step);
    }
    const bool joins = beat.member_epoch == joining_epoch;
    const std::size_t count_before = members_.size();
    TRY_ASSIGN(const member_map::iterator entry,
               joins ? enrol(beat, step) : identify(beat.member_id, beat.instance_id));
    consumer_member& member = entry->second;
    const std::optional<partition_set> owned =
        beat.topic_partitions ? std::optional{partitions_of(*beat.topic_partitions)} : std::nullopt;
    if (!joins && !member.progress.accepts_epoch(beat.member_epoch, owned)) {
        return refuse(error_code::fenced_member_epoch,
                      "The member has epoch {}, not {}. It must give up its partitions and join again.",
                      member.progress.epoch, beat.member_epoch);
    }
    follow_changes(update_profile(entry, beat, client, std::nullopt, step) || members_.size() != count_before,
                   step);
    const held_partitions assigned_before = member.progress.assigned;
    advance(entry, owned, step);

    response answer{.member_id = entry->first,
                    .member_epoch = member.progress.epoch,
                    .heartbeat_interval_ms =
                        static_cast<std::int32_t>(to_millis(step.settings.consumer_heartbeat_interval))};
    if (member.progress.assigned != assigned_before || is_full_heartbeat(beat)) {
        answer.assignment = {by_topic<wire::consumer_group_heartbeat::response_topic>(
            partitions_of(member.progress.assigned))};
    }
    return answer;
}

outcome<consumer_group::member_map::iterator> consumer_group::enrol(const request& beat, group_step& step) {
    const std::string id = beat.member_id.empty() ? new_consumer_member_id(step.random) : beat.member_id;
    if (const auto holder = beat.instance_id ? find_instance(*beat.instance_id) : members_.end();
        holder != members_.end()) {
        const bool has_gone = holder->second.progress.epoch == away_epoch || holder->second.is_classic();
        if (has_gone && (holder->first == id || !members_.contains(id))) {
            return take_over(holder, id, step);
        }
        if (holder->first != id) {
            return refuse(error_code::unreleased_instance_id,
                          "Member {} has instance id {}. It must leave or time out first.", holder->first,
                          *beat.instance_id);
        }
    }
    return find_or_add(id, step);
}

outcome<consumer_group::member_map::iterator> consumer_group::find_or_add(const std::string& member_id,
                                                                          const group_step& step) {
    if (!members_.contains(member_id) && members_.size() >= step.settings.consumer_members_max) {
        return refuse(error_code::group_max_size_reached, "The group already has {} members.",
                      members_.size());
    }
    return members_.try_emplace(member_id).first;
}

// A static member returns under a new id, and gets what was kept for it.
consumer_group::member_map::iterator consumer_group::take_over(member_map::iterator away,
                                                               const std::string& member_id,
                                                               group_step& step) {
    write_member_tombstones(away->first, step);
    member_map::node_type moved = members_.extract(away);
    moved.key() = member_id;
    moved.mapped().progress.epoch = moved.mapped().progress.previous_epoch = joining_epoch;
    const auto member = members_.insert(std::move(moved)).position;
    write_whole_member(*member, step);
    return member;
}

consumer_group::member_map::iterator consumer_group::find_instance(const std::string& instance_id) {
    return std::ranges::find_if(
        members_, [&](const auto& entry) { return entry.second.profile.instance_id == instance_id; });
}

outcome<consumer_group::member_map::iterator> consumer_group::identify(
    const std::string& member_id, const std::optional<std::string>& instance_id) {
    const auto member = instance_id ? find_instance(*instance_id) : members_.find(member_id);
    if (member == members_.end()) {
        return refuse(error_code::unknown_member_id, "{} is not a member of {}.",
                      instance_id.value_or(member_id), id_);
    }
    if (!member_id.empty() && member->first != member_id) {
        return refuse(error_code::fenced_instance_id, "Member {} now has this instance id.", member->first);
    }
    return member;
}

outcome<consumer_group::response> consumer_group::depart(const request& beat, group_step& step) {
    if (beat.member_epoch == leaving_epoch) {
        TRY(leave(beat.member_id, beat.instance_id, step));
    } else {
        TRY_ASSIGN(const member_map::iterator member, identify(beat.member_id, beat.instance_id));
        member_progress away{.epoch = away_epoch, .assigned = member->second.progress.assigned};
        set_progress(member, std::move(away), step);
    }
    return response{.member_id = beat.member_id, .member_epoch = beat.member_epoch};
}

outcome<> consumer_group::leave(const std::string& member_id, const std::optional<std::string>& instance_id,
                                group_step& step) {
    TRY_ASSIGN(const member_map::iterator member, identify(member_id, instance_id));
    remove(member, step);
    follow_changes(true, step);
    return {};
}

void consumer_group::remove(member_map::iterator member, group_step& step) {
    write_member_tombstones(member->first, step);
    index_holdings(member->second.progress, false);
    members_.erase(member);
}

void consumer_group::tick(group_step& step) {
    const std::size_t count_before = members_.size();
    for (auto next = members_.begin(); next != members_.end();) {
        const auto entry = next++;
        const consumer_member& member = entry->second;
        const bool revokes = member.progress.now == member_progress::state::revoking;
        if (step.is_due(member.session_ends) || (revokes && step.is_due(member.revocation_due)) ||
            step.is_due(member.classic_call_due.value_or(instant::max()))) {
            remove(entry, step);
        }
    }
    if (members_.size() < count_before) {
        follow_changes(true, step);
    }
}

bool consumer_group::update_profile(member_map::iterator member, const request& beat,
                                    const client_identity& client,
                                    std::optional<wire::consumer_group_state::member_classic_terms> classic,
                                    group_step& step) {
    wire::consumer_group_state::member& profile = member->second.profile;
    const wire::consumer_group_state::member before = profile;
    if (!std::exchange(member->second.sees, client.sees) && client.sees) {
        seen_cluster_version_ = {};  // Its pattern may have been resolved without its rights.
    }
    profile.classic_member_metadata = std::move(classic);
    profile.client_id = client.id;
    profile.client_host = client.host;
    update_if_given(profile.instance_id, beat.instance_id);
    update_if_given(profile.rack_id, beat.rack_id);
    update_if_given(profile.subscribed_topic_names, beat.subscribed_topic_names);
    update_if_given(profile.subscribed_topic_regex, beat.subscribed_topic_regex);
    update_if_given(profile.server_assignor, beat.server_assignor);
    if (beat.rebalance_timeout_ms != -1) {
        profile.rebalance_timeout_ms = beat.rebalance_timeout_ms;
    }
    std::ranges::sort(profile.subscribed_topic_names);
    if (profile != before) {
        write_member(group_record_type::consumer_member, *member, step);
    }
    return profile.subscribed_topic_names != before.subscribed_topic_names ||
           profile.subscribed_topic_regex.value_or("") != before.subscribed_topic_regex.value_or("") ||
           profile.server_assignor != before.server_assignor;
}

void consumer_group::follow_changes(bool members_changed, group_step& step) {
    if (std::exchange(seen_cluster_version_, step.cluster_version) == step.cluster_version &&
        !members_changed) {
        return;
    }
    subscription_resolver resolver{step.cluster};
    std::vector<assignee> wishes;
    partition_counts topics;
    for (const auto& [id, member] : members_) {
        wishes.push_back({resolver.resolve(member.profile.subscribed_topic_names,
                                           member.profile.subscribed_topic_regex, member.sees),
                          member.target});
        for (const kafka::uuid& topic : wishes.back().topics) {
            topics[topic] = static_cast<std::int32_t>(step.cluster.find_topic(topic)->partitions.size());
        }
    }
    if (const std::int64_t hash = hash_of(topics); members_changed || hash != topics_hash_) {
        topics_hash_ = hash;
        ++epoch_;
        write_epoch(step);
        assign(std::move(wishes), topics, step);
    }
}

// `wishes` is in the order of the members' ids.
void consumer_group::assign(std::vector<assignee> wishes, const partition_counts& topics, group_step& step) {
    std::vector<std::pair<member_map::iterator, assignee>> ranked;
    for (auto member = members_.begin(); member != members_.end(); ++member) {
        ranked.emplace_back(member, std::move(wishes[ranked.size()]));
    }
    // By instance id where there is one, so that a static member keeps its range when its member id changes.
    std::ranges::sort(ranked, {}, [](const auto& entry) {
        return std::tie(entry.first->second.profile.instance_id, entry.first->first);
    });
    std::ranges::transform(ranked, wishes.begin(), [](auto& entry) { return std::move(entry.second); });

    std::vector<partition_set> targets = preferred_assignor() == range_assignor
                                             ? assign_ranges(wishes, topics)
                                             : assign_uniformly(wishes, topics);
    for (std::size_t rank = 0; rank < ranked.size(); ++rank) {
        if (const member_map::iterator member = ranked[rank].first; member->second.target != targets[rank]) {
            member->second.target = std::move(targets[rank]);
            write_member(group_record_type::member_target, *member, step);
        }
    }
}

std::string_view consumer_group::preferred_assignor() const {
    const auto votes_for = [&](std::string_view assignor) {
        return std::ranges::count_if(
            members_, [&](const auto& entry) { return entry.second.profile.server_assignor == assignor; });
    };
    return votes_for(range_assignor) > votes_for(uniform_assignor) ? range_assignor : uniform_assignor;
}

void consumer_group::advance(member_map::iterator member, const std::optional<partition_set>& owned,
                             group_step& step) {
    keep_alive(member->second, step);
    member->second.classic_call_due.reset();
    member_progress progress = member->second.progress;
    progress.reconcile(epoch_, member->second.target, owned,
                       [&](const auto& each) { return !held_.contains(each); });
    set_progress(member, std::move(progress), step);
}

void consumer_group::keep_alive(consumer_member& member, group_step& step) {
    const auto& classic = member.profile.classic_member_metadata;
    member.session_ends = step.deadline_in(classic ? std::chrono::milliseconds{classic->session_timeout_ms}
                                                   : step.settings.consumer_session_timeout);
}

void consumer_group::set_progress(member_map::iterator member, member_progress progress, group_step& step) {
    consumer_member& changed = member->second;
    if (changed.progress == progress) {
        return;
    }
    index_holdings(changed.progress, false);
    changed.progress = std::move(progress);
    index_holdings(changed.progress, true);
    if (changed.progress.now == member_progress::state::revoking) {
        changed.revocation_due =
            step.deadline_in(std::chrono::milliseconds{changed.profile.rebalance_timeout_ms});
    }
    write_member(group_record_type::member_current, *member, step);
}

void consumer_group::index_holdings(const member_progress& progress, bool held) {
    for (const held_partitions* holdings : {&progress.assigned, &progress.revoking}) {
        for (const auto& [partition, since] : *holdings) {
            if (held) {
                held_.insert(partition);
            } else {
                held_.erase(partition);
            }
        }
    }
}

outcome<> consumer_group::admit_commit(const offset_caller& caller, const partition_set& partitions) const {
    if ((caller.generation < 0 && empty()) || (caller.is_anonymous() && caller.transactional)) {
        return {};
    }
    const auto member = members_.find(caller.member_id);
    if (member == members_.end()) {
        return refuse(error_code::unknown_member_id);
    }
    const bool is_classic = member->second.is_classic();
    if (!caller.transactional && !caller.knows_member_epochs && !is_classic) {
        return refuse(error_code::unsupported_version);
    }
    const member_progress& progress = member->second.progress;
    const auto held_ever_since = [&](const partition_id& each) {
        return progress.has_held_since(each, caller.generation);
    };
    if (caller.generation == progress.epoch ||
        (caller.generation < progress.epoch && std::ranges::all_of(partitions, held_ever_since))) {
        return {};
    }
    return refuse(caller.knows_member_epochs && !is_classic ? error_code::stale_member_epoch
                                                            : error_code::illegal_generation);
}

outcome<> consumer_group::admit_fetch(const offset_caller& caller) const {
    if (caller.is_anonymous()) {
        return {};
    }
    const auto member = members_.find(caller.member_id);
    if (member == members_.end()) {
        return refuse(error_code::unknown_member_id);
    }
    if (member->second.progress.epoch != caller.generation) {
        return refuse(error_code::stale_member_epoch);
    }
    return {};
}

std::string_view consumer_group::state_name() const {
    const auto has_arrived = [&](const auto& entry) {
        const member_progress& progress = entry.second.progress;
        return progress.now == member_progress::state::stable && progress.epoch == epoch_;
    };
    if (empty()) {
        return "Empty";
    }
    return std::ranges::all_of(members_, has_arrived) ? "Stable" : "Reconciling";
}

std::set<std::string> consumer_group::subscribed_topics(const cluster_image& cluster) const {
    subscription_resolver resolver{cluster};
    std::set<std::string> names;
    for (const auto& [id, member] : members_) {
        const auto& profile = member.profile;
        for (const kafka::uuid& topic :
             resolver.resolve(profile.subscribed_topic_names, profile.subscribed_topic_regex)) {
            names.insert(cluster.find_topic(topic)->name);
        }
    }
    return names;
}

}  // namespace ferry::broker
