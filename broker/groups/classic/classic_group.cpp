#include "broker/groups/classic/classic_group.hpp"

#include <algorithm>

#include "broker/groups/record_keys.hpp"

namespace ferry::broker {
namespace {

constexpr std::int16_t classic_group_value_version = 3;

}  // namespace

classic_group::classic_group(std::string id, const wire::group_state::classic_group& stored)
    : id_{std::move(id)},
      state_{stored.members.empty() ? state::empty : state::stable},
      generation_{stored.generation},
      protocol_type_{stored.protocol_type},
      protocol_{stored.protocol} {
    if (stored.current_state_timestamp >= 0) {
        state_since_ = wall_time_from_millis(stored.current_state_timestamp);
    }
    for (const wire::group_state::classic_group_member& member : stored.members) {
        members_.add(member.member_id,
                     {.instance_id = member.group_instance_id,
                      .client = {member.client_id, member.client_host},
                      .session_timeout = std::chrono::milliseconds{member.session_timeout},
                      .rebalance_timeout = std::chrono::milliseconds{member.rebalance_timeout},
                      .protocols = {{protocol_.value_or(""), member.subscription}},
                      .assignment = member.assignment});
        if (member.member_id == stored.leader) {
            leader_ = stored.leader;
        }
    }
}

void classic_group::resume(group_step& step) {
    for (auto& [id, member] : members_) {
        keep_alive(member, step);
    }
}

outcome<> classic_group::sync(const wire::sync_group::request& request, reply_ticket ticket,
                              group_step& step) {
    TRY_ASSIGN(classic_member* const member, members_.identify(request.member_id, request.group_instance_id));
    if (request.generation_id != generation_) {
        return refuse(error_code::illegal_generation);
    }
    if ((request.protocol_type && request.protocol_type != protocol_type_) ||
        (request.protocol_name && protocol_ && request.protocol_name != protocol_)) {
        return refuse(error_code::inconsistent_group_protocol);
    }
    if (state_ == state::preparing) {
        return refuse(error_code::rebalance_in_progress);
    }
    refuse_held(*member, error_code::rebalance_in_progress, step);
    member->held_sync = ticket;
    member->owes_sync = false;
    if (stable()) {
        answer_sync(*member, step);
    } else if (request.member_id == leader_) {
        accept_assignment(request, step);
    }
    return {};
}

void classic_group::accept_assignment(const wire::sync_group::request& request, group_step& step) {
    for (auto& [id, member] : members_) {
        member.assignment = {};
    }
    for (const wire::sync_group::request_assignment& share : request.assignments) {
        if (classic_member* member = members_.find(share.member_id)) {
            member->assignment = share.assignment;
        }
    }
    enter(state::stable, step);
    step.records.push_back(record());
    for (auto& [id, member] : members_) {
        if (member.held_sync) {
            answer_sync(member, step);
        }
    }
}

void classic_group::answer_sync(classic_member& member, group_step& step) const {
    step.replies.emplace_back(
        *std::exchange(member.held_sync, std::nullopt),
        wire::sync_group::response{
            .protocol_type = protocol_type_, .protocol_name = protocol_, .assignment = member.assignment});
    keep_alive(member, step);
}

outcome<> classic_group::heartbeat(const wire::heartbeat::request& request, group_step& step) {
    TRY_ASSIGN(classic_member* const member, members_.identify(request.member_id, request.group_instance_id));
    if (request.generation_id != generation_) {
        return refuse(error_code::illegal_generation);
    }
    keep_alive(*member, step);
    if (state_ == state::preparing) {
        return refuse(error_code::rebalance_in_progress);
    }
    return {};
}

outcome<> classic_group::leave(const std::string& member_id, const std::optional<std::string>& instance_id,
                               group_step& step) {
    if (invited_.erase(member_id) > 0) {
        complete_join_if_ready(step);
        return {};
    }
    // An operator removes a static member by its instance id alone.
    const std::string* holder =
        member_id.empty() && instance_id ? members_.id_of_instance(*instance_id) : nullptr;
    const std::string& id = holder != nullptr ? *holder : member_id;
    TRY(members_.identify(id, instance_id));
    remove_member(id, step);
    rebalance(step);
    return {};
}

outcome<> classic_group::admit_commit(const offset_caller& caller, group_step& step) {
    // Producers from before KIP-447 cannot say which member they work for.
    if ((caller.generation < 0 && empty()) || (caller.is_anonymous() && caller.transactional)) {
        return {};
    }
    TRY_ASSIGN(classic_member* const member, members_.identify(caller.member_id, caller.instance_id));
    if (caller.generation != generation_) {
        return refuse(error_code::illegal_generation);
    }
    if (!caller.transactional) {
        if (state_ == state::completing) {
            return refuse(error_code::rebalance_in_progress);
        }
        keep_alive(*member, step);
    }
    return {};
}

void classic_group::tick(group_step& step) {
    std::erase_if(invited_, [&](const auto& entry) { return step.is_due(entry.second); });
    const std::size_t count_before = members_.size();
    for (auto next = members_.begin(); next != members_.end();) {
        const auto& [id, member] = *next++;
        // A member cannot send heartbeats while its connection waits for our answer.
        const bool is_held = member.held_join || member.held_sync;
        if (!is_held &&
            (step.is_due(member.session_ends) || (member.owes_sync && step.is_due(round_ends_)))) {
            remove_member(id, step);
        }
    }
    if (members_.size() < count_before) {
        rebalance(step);
    } else {
        complete_join_if_ready(step);
    }
}

void classic_group::dissolve(group_step& step) {
    for (auto& [id, member] : members_) {
        refuse_held(member, error_code::rebalance_in_progress, step);
    }
    write_tombstones(step);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the caller's string may go with the member.
void classic_group::remove_member(std::string id, group_step& step) {
    refuse_held(*members_.find(id), error_code::unknown_member_id, step);
    members_.remove(id);
    if (id == leader_) {
        leader_.reset();
    }
}

void classic_group::refuse_held(classic_member& member, error_code code, group_step& step) {
    if (const auto ticket = std::exchange(member.held_join, std::nullopt)) {
        step.replies.emplace_back(*ticket, wire::join_group::response{.error_code = code});
    }
    if (const auto ticket = std::exchange(member.held_sync, std::nullopt)) {
        step.replies.emplace_back(*ticket, wire::sync_group::response{.error_code = code});
    }
}

void classic_group::keep_alive(classic_member& member, group_step& step) {
    member.session_ends = step.deadline_in(member.session_timeout);
}

void classic_group::enter(state next, const group_step& step) {
    state_ = next;
    state_since_ = step.wall;
}

std::string_view classic_group::state_name() const {
    switch (state_) {
        case state::empty: return "Empty";
        case state::preparing: return "PreparingRebalance";
        case state::completing: return "CompletingRebalance";
        case state::stable: return "Stable";
    }
    std::unreachable();
}

std::optional<std::set<std::string>> classic_group::subscribed_topics() const {
    if (protocol_type_ != consumer_protocol_type) {
        return std::nullopt;
    }
    return members_.subscribed_topics(protocol_.value_or(""));
}

wire::describe_groups::response_group classic_group::describe() const {
    wire::describe_groups::response_group group{.group_id = id_,
                                                .group_state = std::string{state_name()},
                                                .protocol_type = protocol_type_,
                                                .protocol_data = stable() ? protocol_.value_or("") : ""};
    for (const auto& [id, member] : members_) {
        group.members.push_back(
            {.member_id = id,
             .group_instance_id = member.instance_id,
             .client_id = member.client.id,
             .client_host = member.client.host,
             .member_metadata = stable() ? *member.metadata_for(group.protocol_data) : shared_bytes{},
             .member_assignment = member.assignment});
    }
    return group;
}

// Only a stable or an empty group is stored, so every member offers the protocol.
state_record classic_group::record() const {
    wire::group_state::classic_group stored{
        .protocol_type = protocol_type_,
        .generation = generation_,
        .protocol = protocol_,
        .leader = leader_,
        .current_state_timestamp = state_since_ ? to_millis(*state_since_) : -1};
    for (const auto& [id, member] : members_) {
        stored.members.push_back(
            {.member_id = id,
             .group_instance_id = member.instance_id,
             .client_id = member.client.id,
             .client_host = member.client.host,
             .rebalance_timeout = static_cast<std::int32_t>(member.rebalance_timeout.count()),
             .session_timeout = static_cast<std::int32_t>(member.session_timeout.count()),
             .subscription = *member.metadata_for(protocol_.value_or("")),
             .assignment = member.assignment});
    }
    return {group_record_key(group_record_type::classic_group, id_),
            encode_value(classic_group_value_version, stored)};
}

void classic_group::write_tombstones(group_step& step) const {
    step.records.push_back({group_record_key(group_record_type::classic_group, id_), std::nullopt});
}

}  // namespace ferry::broker
