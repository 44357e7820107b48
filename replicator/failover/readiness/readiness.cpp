#include "replicator/failover/readiness/readiness.hpp"

#include <algorithm>

#include "base/async/combinators.hpp"
#include "replicator/failover/readiness/assessment.hpp"
#include "replicator/failover/reverse_flow.hpp"

namespace ferry::replicator {
namespace {

using checkpoint::rescue_choice;

// A source that the flow is still hearing from gets time to prove it. For one that has gone quiet, a forced
// failover waits only for about one handshake across an ocean.
constexpr duration known_source_patience = 5s;
constexpr duration silent_source_patience = 1500ms;
// The first look reads every journal on the source. Only a forced failover is in a hurry.
constexpr duration slow_source_patience = 20s;
constexpr duration look_retry_time = 3s;
constexpr duration look_pause = 200ms;
constexpr duration drill_time_max = 120s;

std::vector<step_kind> plan_for(const checkpoint::operation_request& request, bool keeps_both_ways) {
    using enum step_kind;
    switch (request.kind) {
        case operation_kind::forced: return {check, stop_lanes, commit_offsets, prepare, promote, grant};
        case operation_kind::undo: return {check, recall, demote, unfence};
        case operation_kind::drill: return {check, rehearse_offsets, compare, canary, clean_up};
        case operation_kind::rescue:
            if (request.choice == rescue_choice::append) {
                return {check, count_stranded, move_position, stop_lanes, recount};
            }
            if (request.choice == rescue_choice::side_topic) {
                return {check, count_stranded, set_aside, move_position, recount};
            }
            return {check, count_stranded, move_position, recount};
        case operation_kind::planned:
        case operation_kind::failback: break;
    }
    std::vector plan{check,      fence,          drain,   await_groups, recount,
                     stop_lanes, commit_offsets, prepare, promote,      grant};
    if (request.reverse.name.empty()) {
        std::erase(plan, recount);
    } else if (keeps_both_ways) {
        plan.insert(plan.end(), {unfence, reverse, demote});
    } else {
        plan.push_back(reverse);
    }
    return plan;
}

// An election or a new topic makes a look fail for a moment, which is no reason to refuse.
task<result<>> look_until(failover_context& context, instant last_try) {
    while (true) {
        const result<> look = co_await context.look_at_source();
        if (look || look.error().kind == error_kind::denied || context.loop().now() >= last_try) {
            co_return look;
        }
        co_await context.loop().sleep_for(look_pause);
    }
}

duration patience_for_source(const assessment& check) {
    const bool is_heard = check.status.source.cluster_id && !check.status.source.problem;
    if (check.is_forced()) {
        return is_heard ? known_source_patience : silent_source_patience;
    }
    return is_heard ? slow_source_patience : known_source_patience;
}

task<result<>> reach_source(assessment& check) {
    event_loop& loop = check.context.loop();
    const instant last_try = loop.now() + (check.is_forced() ? duration{} : look_retry_time);
    const auto reached = co_await with_deadline(loop, loop.now() + patience_for_source(check),
                                                look_until(check.context, last_try));
    co_return reached.value_or(
        fail(error_kind::timed_out, "{} does not answer", check.context.source.alias()));
}

void judge_source(assessment& check, const result<>& reached) {
    const failover_context& context = check.context;
    const std::string& source = context.source.alias();
    if (!check.is_forced() && !reached) {
        const bool can_force =
            check.order.kind == operation_kind::planned || check.order.kind == operation_kind::failback;
        check.note(
            severity::blocker, "source_unreachable",
            fmt::format("{}.{}", reached.error().message,
                        can_force ? fmt::format(" If {} is lost, and not just the link to it, run `ferry "
                                                "failover {} --force`.",
                                                source, context.flow.name)
                                  : ""));
    }
    const bool answers = reached || reached.error().kind == error_kind::denied;
    if (check.is_forced() && answers) {
        check.note(
            check.order.source_alive ? severity::warning : severity::blocker, "source_alive",
            fmt::format("{} answers. A planned failover loses nothing: leave out --force.{}", source,
                        check.order.source_alive ? "" : " To force it all the same, add --source-alive."));
    }
}

void check_reverse(assessment& check) {
    const failover_context& context = check.context;
    const checkpoint::reverse_flow& reverse = check.draft.request.reverse;
    std::vector<std::string> renamed;
    std::vector<std::string> unselected;
    std::vector<std::string> stranded;
    const shared_control opposite = context.opposite(reverse.journal_topic);
    for (const scoped_topic& topic : check.draft.request.topics) {
        if (!topic.local.empty() && !topic.is_reversible()) {
            renamed.push_back(topic.name);
        } else if (topic.is_reversible() && !carries_back(context.flow, reverse, topic.local)) {
            unselected.push_back(topic.local);
        }
        if (opposite && opposite->failover().stranded_in(topic.local) > 0) {
            stranded.push_back(topic.local);
        }
    }
    if (opposite && opposite->flow_retired()) {
        check.note(
            check.unless_forced(), "not_reversible",
            fmt::format("{} is retired. Use --no-reverse, or configure another flow in that direction.",
                        reverse.name));
    }
    if (!renamed.empty()) {
        check.note(check.unless_forced(), "not_reversible",
                   fmt::format("No reverse flow can carry back what `rename` applies to: {}. Move those one "
                               "way, with --no-reverse.",
                               a_few_of(renamed)));
    }
    if (!unselected.empty()) {
        check.note(check.unless_forced(), "not_reversible",
                   fmt::format("{} does not select {}. Add that to its `topics`, or use --no-reverse.",
                               reverse.name, a_few_of(unselected)));
    }
    if (!stranded.empty()) {
        check.note(
            check.unless_forced(), "stranded",
            fmt::format("{} has stranded records in {}. Decide about them first, with `ferry rescue {} "
                        "--stranded append|side-topic|leave`.",
                        context.target.alias(), a_few_of(stranded), reverse.name));
    }
}

void check_transforms(assessment& check) {
    const failover_context& context = check.context;
    // A drill fails at any warning, and these are as the operator wants them.
    const severity level = check.order.kind == operation_kind::drill ? severity::note : severity::warning;
    std::vector<std::string> altered;
    for (const scoped_topic& topic : check.draft.request.topics) {
        if (context.editors.rules().alters(topic.name) || context.flow.dead_letters.takes_too_large) {
            altered.push_back(topic.name);
        }
    }
    if (!altered.empty()) {
        check.note(
            level, "altered_copy",
            fmt::format("The copy of {} is altered: transforms or dead letters change or leave out records. "
                        "Applications on {} get them so, and a failback does not restore them.",
                        a_few_of(altered), context.target.alias()));
    }
    if (context.flow.schemas && context.flow.schemas->rewrites_ids) {
        check.note(level, "altered_copy",
                   fmt::format("Schema ids are rewritten. Applications on {0} must use the registry of {0}, "
                               "and a key with an id may hash to another partition there.",
                               context.target.alias()));
    }
}

task<result<>> assess_failover(assessment& check) {
    failover_context& context = check.context;
    const result<> reached = co_await reach_source(check);
    judge_source(check, reached);
    CO_TRY(choose_failover_scope(check));
    checkpoint::operation_request& request = check.draft.request;
    if (!check.order.no_reverse) {
        request.reverse = choose_reverse(context.flow, request.topics);
        check_reverse(check);
    }
    check_partitions(check);
    check_transforms(check);
    if (check.is_forced() || reached) {
        CO_TRY(co_await check_groups(check));
        CO_TRY(co_await check_rights(check));
    }
    co_return {};
}

task<result<>> assess_rescue(assessment& check) {
    failover_context& context = check.context;
    CO_TRY(choose_promoted_scope(check));
    judge_source(check, co_await reach_source(check));
    std::set<std::string> copies;
    for (const auto& [which, row] : context.failover().stranded()) {
        if (const scoped_topic* topic = check.draft.topic(which.topic)) {
            check.draft.partitions[which] = row;
            copies.insert(topic->copy);
        }
    }
    std::vector<std::string> compacted;
    for (const auto& [copy, configs] :
         co_await context.target_admin->describe({copies.begin(), copies.end()})) {
        if (configs && configs->has_policy("compact")) {
            compacted.push_back(copy);
        }
    }
    if (check.order.choice == rescue_choice::append && !compacted.empty()) {
        check.note(
            severity::warning, "compacted",
            fmt::format("These are compacted: {}. An appended record replaces a newer one with its key. "
                        "Consider --stranded side-topic.",
                        a_few_of(compacted)));
    }
    co_return {};
}

task<result<>> assess_undo(assessment& check) {
    failover_context& context = check.context;
    CO_TRY(choose_promoted_scope(check));
    const auto promotions = context.failover().promotions();
    const shared_operation latest = context.failover().find(promotions.rbegin()->first);
    check.draft.request.topics = promotions.rbegin()->second;
    check.draft.request.is_whole = latest->request.is_whole;
    check.draft.request.reverse = latest->request.reverse;
    // Copying cannot go on without it, and only its journals can say whether the reverse flow has begun.
    judge_source(check, co_await reach_source(check));
    CO_TRY_ASSIGN(const auto writes, co_await find_target_writes(context, check.draft.request.topics));
    if (writes) {
        check.note(severity::blocker, "target_written", *writes);
    }
    co_return {};
}

task<result<>> assess_by_kind(assessment& check) {
    switch (check.order.kind) {
        case operation_kind::rescue: return assess_rescue(check);
        case operation_kind::undo: return assess_undo(check);
        default: return assess_failover(check);
    }
}

}  // namespace

task<result<operation>> assess(failover_context& context, operation_order order) {
    const wall_time asked = context.loop().wall_now();
    CO_TRY(co_await context.look_at_target());
    assessment check{context, order, co_await context.host.status()};
    checkpoint::operation_request& request = check.draft.request;
    request = {
        .kind = order.kind,
        .request_id = order.request_id,
        .caller = order.caller,
        .asked = asked,
        .source_cluster_id = context.control()->source_cluster_id(),
        .target_cluster_id = context.host.plan()->target_cluster_id,
        .producers_stopped = order.producers_stopped,
        .keeps_groups = order.keeps_groups,
        .choice = order.choice,
    };
    CO_TRY(co_await assess_by_kind(check));
    if (const shared_operation other = context.failover().active(); !context.failover().admits(order.kind)) {
        const std::string id = operation_id(context.flow.name, other->number);
        check.note(severity::blocker, "busy",
                   fmt::format("A {} is under way. See `ferry operations show {}`.",
                               name_of(other->request.kind), id));
    }
    // A failback along a configured flow restores what was before, when both directions ran.
    request.plan = plan_for(request, order.kind == operation_kind::failback && !context.flow.is_derived);
    if (order.kind != operation_kind::rescue) {
        const duration time = order.kind == operation_kind::drill ? drill_time_max : order.timeout;
        request.deadline = context.loop().wall_now() + std::chrono::ceil<std::chrono::milliseconds>(time);
    }
    co_return std::move(check.draft);
}

}  // namespace ferry::replicator
