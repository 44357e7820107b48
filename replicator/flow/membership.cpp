#include "replicator/flow/membership.hpp"

#include <algorithm>

#include "base/async/backoff.hpp"
#include "kafka/client/leader_queries.hpp"
#include "kafka/wire/describe_groups.hpp"
#include "kafka/wire/heartbeat.hpp"
#include "kafka/wire/join_group.hpp"
#include "kafka/wire/leave_group.hpp"
#include "kafka/wire/sync_group.hpp"
#include "replicator/config/names.hpp"
#include "replicator/flow/group_protocols.hpp"

namespace ferry::replicator {
namespace {

using kafka::error_code;

constexpr std::string_view group_protocol_type = "ferry";
// A dead instance's lanes wait this long for a successor. Kafka's default allows no less than 6 s.
constexpr duration session_timeout = 7s;
constexpr duration rebalance_timeout = 15s;
// Only a heartbeat's reply tells a member that another has left.
constexpr duration heartbeat_interval = 200ms;
constexpr duration admission_patience = 1s;
constexpr duration handover_time = 4s;
// Without a group, instances that fence each other take turns this often.
constexpr duration lone_retry_interval = 5s;
// A coordinator holds a join until every member has come.
const kafka::call_options rebalance_call{.channel = 1, .broker_wait = rebalance_timeout};

bool rules_out_groups(const error& why) {
    const error_code code = kafka::code_of(why);
    return kafka::is_withheld(why) || code == error_code::invalid_session_timeout ||
           code == error_code::invalid_group_id;
}

std::int32_t millis_field(duration span) {
    return static_cast<std::int32_t>(to_millis(span));
}

}  // namespace

membership::membership(kafka::cluster& target, const flow_settings& flow, std::string instance_name,
                       lane_set& lanes)
    : target_{target},
      loop_{target.env().loop},
      group_{kafka::coordinator_kind::group, group_id_of(flow)},
      flow_{flow},
      instance_name_{std::move(instance_name)},
      lanes_{lanes},
      last_contact_{loop_.now()},
      has_settled_{loop_} {}

task<> membership::run() {
    // A coordinator makes a new group wait three seconds for more members. A lone instance need not.
    if (!co_await has_other_members()) {
        co_await hold(all_lanes());
    }
    backoff pauses{50ms, 1s};
    while (true) {
        const result<> outcome = co_await stay();
        if (outcome) {
            pauses.reset();
        } else {
            co_await take_failure(outcome.error());
            co_await loop_.sleep_for(pauses.next(target_.env().random));
        }
    }
}

task<bool> membership::is_admitted() {
    if (!settled_) {
        co_await has_settled_.wait_for(admission_patience);
    }
    co_return settled_ && !conflict_;
}

bool membership::may_be_replaced() const {
    return has_company() && loop_.now() - last_contact_ > session_timeout;
}

task<bool> membership::has_other_members() {
    const kafka::wire::describe_groups::request request{.groups = {group_.name}};
    const auto reply = co_await target_.ask_coordinator(group_, request);
    co_return reply && !reply->groups.empty() &&
        std::ranges::any_of(reply->groups.front().members, [this](const auto& member) {
            return member.group_instance_id != instance_name_;
        });
}

// Joins if it must, and then sends heartbeats until the group rebalances.
task<result<>> membership::stay() {
    if (has_new_terms() || !generation_) {
        generation_.reset();
        CO_TRY_ASSIGN(const lane_share share, co_await join());
        co_await hold(share.lanes);
        // An instance that comes back is given its old share, and a leader may not have seen a raise yet.
        const bool is_outdated = share.lane_count < lane_count_;
        if (is_outdated) {
            co_await loop_.sleep_for(heartbeat_interval);
        }
        if (is_outdated || share.signal != 0) {
            generation_.reset();
        }
    }
    while (generation_) {
        CO_TRY(co_await heartbeat());
        if (generation_) {
            co_await loop_.sleep_for(heartbeat_interval);
        }
        if (has_new_terms()) {
            generation_.reset();
        }
    }
    co_return {};
}

// Takes up what the control log says now. True if the group must hear of it.
bool membership::has_new_terms() {
    if (std::exchange(terms_as_of_, lanes_.control().end()) == lanes_.control().end()) {
        return false;
    }
    const std::vector<std::string> offered =
        std::exchange(protocols_, group_protocols_for(flow_, lanes_.control()));
    return std::exchange(lane_count_, lanes_.count()) != lanes_.count() || offered != protocols_;
}

task<result<lane_share>> membership::join() {
    const lane_share claim{lanes_.held(), static_cast<std::int64_t>(target_.env().random.next())};
    kafka::wire::join_group::request request{
        .group_id = group_.name,
        .session_timeout_ms = millis_field(session_timeout),
        .rebalance_timeout_ms = millis_field(rebalance_timeout),
        .member_id = member_id_,
        .group_instance_id = instance_name_,
        .protocol_type = std::string{group_protocol_type},
    };
    for (const std::string& protocol : protocols_) {
        request.protocols.push_back({protocol, encode_share(claim)});
    }
    CO_TRY_ASSIGN(const auto joined, co_await target_.ask_coordinator(group_, request, rebalance_call));
    if (joined.error_code == error_code::none || joined.error_code == error_code::member_id_required) {
        member_id_ = joined.member_id;
    }
    CO_TRY(kafka::check(joined.error_code));
    conflict_.reset();
    last_contact_ = loop_.now();
    is_divided_ = joined.protocol_name != protocols_.front();

    kafka::wire::sync_group::request sync{group_.name,    joined.generation_id,  member_id_,
                                          instance_name_, request.protocol_type, joined.protocol_name};
    if (joined.leader == member_id_ && !joined.skip_assignment) {
        shares_by_member claims;
        for (const auto& member : joined.members) {
            claims[member.member_id] = decode_share(member.metadata, lane_count_);
        }
        for (auto& [member, share] : assign_lanes(lane_count_, claims)) {
            share.members = static_cast<std::int32_t>(claims.size());
            share.lane_count = lane_count_;
            sync.assignments.push_back({member, encode_share(share)});
        }
    }
    CO_TRY_ASSIGN(const auto synced,
                  co_await target_.ask_coordinator(group_, std::move(sync), rebalance_call));
    CO_TRY(kafka::check(synced.error_code));
    generation_ = joined.generation_id;
    lane_share share = decode_share(synced.assignment, lane_count_);
    members_ = share.members;
    co_return share;
}

task<result<>> membership::heartbeat() {
    const instant sent_at = loop_.now();
    const kafka::wire::heartbeat::request request{group_.name, *generation_, member_id_, instance_name_};
    CO_TRY_ASSIGN(const auto reply, co_await target_.ask_coordinator(group_, request));
    if (reply.error_code == error_code::rebalance_in_progress) {
        last_contact_ = sent_at;
        generation_.reset();
        co_return {};
    }
    CO_TRY(kafka::check(reply.error_code));
    lanes_.confirm_ownership(sent_at);
    last_contact_ = sent_at;
    notice_.reset();
    co_return {};
}

task<> membership::take_failure(error why) {
    const error_code code = kafka::code_of(why);
    target_.forget_coordinator(group_);
    if (code == error_code::fenced_instance_id) {
        instance_name_ += fmt::format("-{:04x}", target_.env().random.below(0x10000));
    }
    if (code == error_code::unknown_member_id || code == error_code::fenced_instance_id ||
        code == error_code::illegal_generation) {
        // The group went on without this instance, so its lanes may be another's by now.
        member_id_ = code == error_code::illegal_generation ? member_id_ : "";
        generation_.reset();
        co_await hold({});
        settled_ = false;
        co_return;
    }
    if (code == error_code::inconsistent_group_protocol) {
        co_await give_way();
        co_return;
    }
    if (!rules_out_groups(why) && loop_.now() - last_contact_ < session_timeout + rebalance_timeout) {
        co_return;
    }
    notice_ = fmt::format(
        "{}: the group {} cannot be used: {}. Instances cannot share out the lanes, so run only "
        "one. Sharing takes Read on that group.",
        target_.alias(), group_.name, why.message);
    if (rules_out_groups(why)) {
        generation_.reset();
        members_ = 0;
        co_await hold(all_lanes());
    }
    co_await loop_.sleep_for(lone_retry_interval);
    lanes_.confirm_ownership(loop_.now());
}

// The group may hold only this instance's own earlier run, until that session times out.
task<> membership::give_way() {
    last_contact_ = loop_.now();
    if (!co_await has_other_members()) {
        co_return;
    }
    conflict_ = fmt::format(
        "A flow with another source, naming or delivery, or with quite other topics, is running under this "
        "name "
        "(group {} on {}). If it is somebody else's, give this one another `name`. If you are changing these "
        "settings, this instance takes over once those with the old ones have stopped.",
        group_.name, target_.alias());
    members_ = 0;
    is_divided_ = false;
    co_await hold({});
}

task<> membership::hold(lane_numbers wanted) {
    settled_ = true;
    has_settled_.notify_all();
    co_await lanes_.hold(std::move(wanted), loop_.now() + handover_time);
}

lane_numbers membership::all_lanes() const {
    lane_numbers all;
    for (std::int32_t lane = 0; lane < lanes_.count(); ++lane) {
        all.insert(lane);
    }
    return all;
}

task<> membership::leave() {
    const kafka::wire::leave_group::request request{group_.name, member_id_, {{member_id_, instance_name_}}};
    // If this fails, the session times out.
    std::ignore = co_await target_.ask_coordinator(group_, request);
}

}  // namespace ferry::replicator
