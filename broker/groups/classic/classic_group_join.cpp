// The first half of a rebalance: members join, and a new generation begins.

#include <algorithm>

#include "broker/groups/classic/classic_group.hpp"

namespace ferry::broker {
namespace {

constexpr std::int16_t join_version_with_skip_assignment = 9;  // KIP-814

}  // namespace

outcome<> classic_group::join(const join_call& call, group_step& step) {
    const wire::join_group::request& request = call.request;
    TRY(check_join(request, step));
    if (request.member_id.empty()) {
        join_as_new(call, step);
    } else if (!request.group_instance_id && invited_.erase(request.member_id) > 0) {
        add_member(request.member_id, call, step);
    } else {
        TRY(rejoin(call, step));
    }
    return {};
}

outcome<> classic_group::check_join(const wire::join_group::request& request, const group_step& step) const {
    const bool is_newcomer =
        request.member_id.empty() &&
        (!request.group_instance_id || members_.id_of_instance(*request.group_instance_id) == nullptr);
    if ((is_newcomer && members_.size() + invited_.size() >= step.settings.classic_members_max) ||
        members_.metadata_bytes() + size_of(request.protocols) > group_metadata_bytes_max) {
        return refuse(error_code::group_max_size_reached);
    }
    const bool type_fits = empty() ? !request.protocol_type.empty() : request.protocol_type == protocol_type_;
    const auto shared_by_all = [&](const auto& protocol) { return members_.all_offer(protocol.name); };
    if (!type_fits || request.protocols.size() > member_protocols_max ||
        std::ranges::none_of(request.protocols, shared_by_all)) {
        return refuse(error_code::inconsistent_group_protocol);
    }
    return {};
}

void classic_group::join_as_new(const join_call& call, group_step& step) {
    const std::optional<std::string>& instance_id = call.request.group_instance_id;
    const std::string id = call.new_member_id(step.random);
    if (const std::string* holder = instance_id ? members_.id_of_instance(*instance_id) : nullptr) {
        replace_instance(*holder, id, call, step);
    } else if (call.needs_invitation()) {
        invited_[id] = step.deadline_in(std::chrono::milliseconds{call.request.session_timeout_ms});
        call.invite(id, step);
    } else {
        add_member(id, call, step);
    }
}

void classic_group::add_member(const std::string& id, const join_call& call, group_step& step) {
    protocol_type_ = call.request.protocol_type;
    hold_join(members_.add(id, {.instance_id = call.request.group_instance_id}), call, step);
    if (gathering_until_) {
        gathering_until_ = step.deadline_in(step.settings.initial_rebalance_delay);
    }
    rebalance(step);
}

outcome<> classic_group::rejoin(const join_call& call, group_step& step) {
    const std::string& id = call.request.member_id;
    TRY_ASSIGN(classic_member* const member, members_.identify(id, call.request.group_instance_id));
    // A stable group's leader joins again to have the work assigned anew, say for a new partition.
    const bool only_lost_its_answer = member->protocols == call.request.protocols &&
                                      (state_ == state::completing || (stable() && id != leader_));
    if (only_lost_its_answer) {
        keep_alive(*member, step);
        step.replies.emplace_back(call.ticket, join_answer(id));
    } else {
        hold_join(*member, call, step);
        rebalance(step);
    }
    return {};
}

// KIP-345: a static member that restarts gets its old assignment back, and nobody else is disturbed.
// NOLINTNEXTLINE(performance-unnecessary-value-param): the caller's string goes with the old member.
void classic_group::replace_instance(std::string old_id, const std::string& new_id, const join_call& call,
                                     group_step& step) {
    classic_member& member = members_.rename(old_id, new_id);
    refuse_held(member, error_code::fenced_instance_id, step);
    const bool leads = leader_ == old_id;
    if (leads) {
        leader_ = new_id;
    }
    hold_join(member, call, step);
    if (!stable() || members_.elect_protocol() != protocol_) {
        rebalance(step);
        return;
    }

    member.held_join.reset();
    keep_alive(member, step);
    step.records.push_back(record());
    wire::join_group::response answer = join_answer(new_id);
    answer.skip_assignment = leads;
    if (leads && call.version < join_version_with_skip_assignment) {
        // An older client can be kept from assigning only by hiding that it leads.
        answer.leader = old_id;
        answer.members.clear();
    }
    step.replies.emplace_back(call.ticket, std::move(answer));
}

void classic_group::hold_join(classic_member& member, const join_call& call, group_step& step) {
    const wire::join_group::request& request = call.request;
    refuse_held(member, error_code::rebalance_in_progress, step);
    member.held_join = call.ticket;
    member.client = call.client;
    member.protocols = request.protocols;
    for (auto& protocol : member.protocols) {
        protocol.metadata = shared_bytes::copy_of(protocol.metadata.view());  // Lets go of the frame.
    }
    member.session_timeout = std::chrono::milliseconds{request.session_timeout_ms};
    member.rebalance_timeout = call.rebalance_timeout();
}

void classic_group::rebalance(group_step& step) {
    if (state_ != state::preparing) {
        for (auto& [id, member] : members_) {
            member.owes_sync = false;
            if (member.held_sync) {
                refuse_held(member, error_code::rebalance_in_progress, step);
                keep_alive(member, step);
            }
        }
        if (empty()) {
            gathering_until_ = step.deadline_in(step.settings.initial_rebalance_delay);
        }
        round_ends_ = step.deadline_in(members_.longest_rebalance_timeout());
        enter(state::preparing, step);
    }
    complete_join_if_ready(step);
}

void classic_group::complete_join_if_ready(group_step& step) {
    if (state_ != state::preparing) {
        return;
    }
    if (gathering_until_ && step.is_due(*gathering_until_)) {
        gathering_until_.reset();
    }
    const bool all_here = !gathering_until_ && invited_.empty() && members_.joined_count() == members_.size();
    if (all_here || members_.empty() || step.is_due(round_ends_)) {
        complete_join(step);
    }
}

void classic_group::complete_join(group_step& step) {
    gathering_until_.reset();
    for (auto next = members_.begin(); next != members_.end();) {
        // A static member keeps its place until its session ends.
        if (const auto& [id, member] = *next++; !member.held_join && !member.instance_id) {
            remove_member(id, step);
        }
    }
    if (!leader_ || !members_.find(*leader_)->held_join) {
        leader_ = members_.elect_leader();
    }
    round_ends_ = step.deadline_in(members_.longest_rebalance_timeout());
    if (!leader_ && !members_.empty()) {
        return;  // Only absent static members are left.
    }

    ++generation_;
    if (members_.empty()) {
        protocol_.reset();
        enter(state::empty, step);
        step.records.push_back(record());
        return;
    }
    protocol_ = members_.elect_protocol();
    enter(state::completing, step);
    for (auto& [id, member] : members_) {
        if (member.held_join) {
            step.replies.emplace_back(*std::exchange(member.held_join, std::nullopt), join_answer(id));
            member.owes_sync = true;
            keep_alive(member, step);
        }
    }
}

wire::join_group::response classic_group::join_answer(const std::string& member_id) const {
    wire::join_group::response answer{.generation_id = generation_,
                                      .protocol_type = protocol_type_,
                                      .protocol_name = protocol_,
                                      .leader = leader_.value_or(""),
                                      .member_id = member_id};
    if (member_id == leader_) {
        for (const auto& [id, member] : members_) {
            answer.members.push_back({id, member.instance_id, *member.metadata_for(*protocol_)});
        }
    }
    return answer;
}

}  // namespace ferry::broker
