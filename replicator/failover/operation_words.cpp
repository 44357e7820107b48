#include "replicator/failover/operation_words.hpp"

#include <algorithm>

#include "base/text/quantities.hpp"
#include "replicator/failover/steps/drill.hpp"

namespace ferry::replicator {
namespace {

using checkpoint::fence_phase;
using checkpoint::rescue_choice;

constexpr std::size_t operations_in_status_max = 10;

// In each, {0} is the source, {1} the target and {2} the reverse flow.
std::string_view wording_of(step_kind step, const checkpoint::operation_request& request) {
    const bool is_rescue = request.kind == operation_kind::rescue;
    switch (step) {
        case step_kind::check: return "Check that it can be done";
        case step_kind::fence:
            return request.kind == operation_kind::forced ? "Fence {0}, once it is back"
                                                          : "Fence {0} against writes";
        case step_kind::drain: return "Let open transactions end, and copy the last records";
        case step_kind::await_groups: return "Wait for the consumer groups to stop on {0}";
        case step_kind::recount:
            return is_rescue ? "Count again" : "Make sure that nothing is stranded on {1}";
        case step_kind::stop_lanes: return "Stop copying, on every instance";
        case step_kind::commit_offsets: return "Set the groups' offsets on {1}";
        case step_kind::prepare: return "Create the topics that applications need on {1}";
        case step_kind::promote: return "Promote {1}. From here on there is no cancelling";
        case step_kind::grant: return "Open {1} for writes";
        case step_kind::count_stranded: return "Count the stranded records on {0}";
        case step_kind::unfence: return "Lift the fence on {0}";
        case step_kind::reverse: return "Have {2} copy from {1} to {0}";
        case step_kind::roll_back: return "Roll back";
        case step_kind::set_aside: return "Copy them to side topics on {1}";
        case step_kind::move_position:
            return request.choice == rescue_choice::append ? "Append them to the copies on {1}"
                                                           : "Pass over them for good. They stay on {0}";
        case step_kind::recall: return "Stop the reverse flow, and check that nothing has written {1}";
        case step_kind::demote: return "Copy from {0} to {1} again";
        case step_kind::rehearse_offsets: return "Commit the translated offsets to scratch groups on {1}";
        case step_kind::compare: return "Compare each group's next record on both sides";
        case step_kind::canary: return "Try a real fence on a canary topic on {0}";
        case step_kind::clean_up: return "Clean up";
    }
    return "A step of a newer ferry";
}

std::vector<step_kind> steps_to_show(const operation& subject, bool is_still_promoted) {
    std::vector<step_kind> steps;
    std::ranges::transform(subject.steps, std::back_inserter(steps), &checkpoint::step_record::kind);
    std::vector<step_kind> to_come;
    if (subject.state == operation_state::rolling_back) {
        to_come = {step_kind::roll_back};
    } else if (subject.is_active() || is_still_promoted) {
        to_come = subject.request.plan;
        if (subject.request.kind == operation_kind::forced) {
            to_come.insert(to_come.end(), {step_kind::fence, step_kind::count_stranded});
        }
        if (subject.request.kind == operation_kind::forced && !subject.request.reverse.name.empty()) {
            to_come.push_back(step_kind::reverse);
        }
    }
    std::ranges::copy_if(to_come, std::back_inserter(steps),
                         [&](step_kind step) { return !subject.done(step); });
    return steps;
}

std::string where_applications_go(const flow_settings& flow, const scoped_topics& topics) {
    const scoped_topic& first = topics.front();
    const std::string start = fmt::format("Start your applications on {}.", flow.target.alias);
    if (flow.naming == topic_naming::same) {
        return start + " Kafka Streams applications must start with empty state directories.";
    }
    return fmt::format("{} They write {} and read both {} and {}{}.", start, first.local, first.copy,
                       first.local, topics.size() > 1 ? ", and likewise for the other topics" : "");
}

// The failback of a derived flow is its parent's next failover.
std::string way_home(const flow_settings& flow) {
    return flow.is_derived ? fmt::format("ferry failover {}", flow.opposites.front().name)
                           : fmt::format("ferry failback {}", flow.name);
}

std::string next_for_promotion(const flow_settings& flow, const failover_state& state, const operation& by,
                               const scoped_topics& topics) {
    const std::string& source = flow.source.alias;
    const auto holds_ferry_back = [&](const scoped_topic& topic) {
        const topic_fence* fence = state.fence_of(topic.name);
        return fence != nullptr && fence->may_stand() && fence->kind == checkpoint::fence_kind::size &&
               flow.naming == topic_naming::same;
    };
    if (!by.done(step_kind::fence)) {
        return fmt::format(
            "Keep applications away from {0}. When it is back, ferry fences it and counts what is stranded "
            "there. "
            "If it is rebuilt instead, run `ferry resume {1}` once it answers.",
            source, flow.name);
    }
    if (by.request.reverse.name.empty()) {
        return fmt::format("Nothing is copied back. Any fence on {} stays until `ferry unfence {}`.", source,
                           flow.name);
    }
    if (by.done(step_kind::reverse)) {
        return fmt::format("{} copies to {}. To move the applications there, run `{}`.",
                           by.request.reverse.name, source, way_home(flow));
    }
    if (std::ranges::any_of(topics, holds_ferry_back)) {
        const auto lifted =
            by.done(step_kind::fence)->ended + std::chrono::ceil<std::chrono::milliseconds>(flow.fence_hold);
        return fmt::format(
            "Nothing is copied to {0} until its fence is lifted, at {1}. Stop every producer on {0} before "
            "then. "
            "Once you have, `ferry unfence {2}` ends the wait.",
            source, time_text(lifted), flow.name);
    }
    return fmt::format("{0} has yet to start. If that lasts, see `ferry status {0}`.",
                       by.request.reverse.name);
}

std::string fence_state(const failover_state& state, const std::string& topic) {
    const topic_fence* fence = state.fence_of(topic);
    const shared_operation by = state.find(state.standing(topic).promoted_by);
    switch (fence != nullptr ? fence->phase : fence_phase::down) {
        case fence_phase::up: return fence->kind == checkpoint::fence_kind::acl ? "acl" : "size";
        case fence_phase::broken: return "broken";
        case fence_phase::lifting: return "lifting";
        case fence_phase::down: break;
    }
    return by && !by->done(step_kind::fence) ? "pending" : "unfenced";
}

}  // namespace

std::vector<std::string> outstanding(const flow_settings& flow, const failover_state& state) {
    std::vector<std::string> steps;
    std::int64_t stranded = 0;
    for (const auto& [which, row] : state.stranded()) {
        stranded += row.stranded;
    }
    if (stranded > 0) {
        steps.push_back(
            fmt::format("Decide about {} on {}: `ferry rescue {} --stranded append|side-topic|leave`.",
                        counted(stranded, "stranded record"), flow.source.alias, flow.name));
    }
    for (const auto& [number, topics] : state.promotions()) {
        const shared_operation by = state.find(number);
        if (std::string next = next_for_promotion(flow, state, *by, topics);
            !by->is_active() && std::ranges::count(steps, next) == 0) {
            steps.push_back(std::move(next));
        }
    }
    std::vector<std::string> unneeded;
    std::vector<std::string> broken;
    for (const auto& [topic, fence] : state.fences()) {
        if (fence.phase == fence_phase::lifting ||
            (fence.may_stand() && !state.is_failed_over(topic) && !state.active())) {
            unneeded.push_back(topic);
        } else if (fence.phase == fence_phase::broken) {
            broken.push_back(topic);
        }
    }
    if (!unneeded.empty()) {
        steps.push_back(
            fmt::format("The fence of {} on {} may still stand. Ferry lifts it as soon as it can.",
                        a_few_of(unneeded), flow.source.alias));
    }
    if (!broken.empty()) {
        steps.push_back(fmt::format(
            "The fence of {} on {} is down, and ferry cannot put it back. Stop the producers there.",
            a_few_of(broken), flow.source.alias));
    }
    return steps;
}

operation_view view_of(const flow_settings& flow, const failover_state& state,
                       const shared_operation& subject) {
    operation_view view{flow.name, flow.source.alias, flow.target.alias, subject};
    const auto promotions = state.promotions();
    const bool is_still_promoted = promotions.contains(subject->number);
    for (const step_kind step : steps_to_show(*subject, is_still_promoted)) {
        view.steps.push_back(
            {step, fmt::format(fmt::runtime(wording_of(step, subject->request)), flow.source.alias,
                               flow.target.alias, subject->request.reverse.name)});
    }
    if (subject->is_active()) {
        return view;
    }
    const bool is_latest = subject->number == state.operations().rbegin()->first;
    if (subject->done(step_kind::promote) &&
        (is_still_promoted || (is_latest && subject->done(step_kind::demote)))) {
        view.next_steps.push_back(where_applications_go(
            flow, is_still_promoted ? promotions.at(subject->number) : subject->request.topics));
    }
    if (subject->request.keeps_groups && subject->done(step_kind::rehearse_offsets)) {
        view.next_steps.push_back(
            fmt::format("Try an application on {} with the group {}. The next drill overwrites its offsets.",
                        flow.target.alias, scratch_group_of(flow, "GROUP")));
    }
    if (is_still_promoted || (is_latest && subject->request.kind != operation_kind::drill)) {
        std::ranges::move(outstanding(flow, state), std::back_inserter(view.next_steps));
    }
    return view;
}

failover_status summarise_failovers(const flow_settings& flow, const failover_state& state, wall_time now) {
    std::map<std::string, failover_topic> topics;
    for (const auto& [topic, fence] : state.fences()) {
        if (fence.may_stand()) {
            topics[topic] = {topic, operation_id(flow.name, fence.operation), false,
                             fence_state(state, topic)};
        }
    }
    for (const auto& [number, promoted] : state.promotions()) {
        for (const scoped_topic& topic : promoted) {
            topics[topic.name] = {topic.name, operation_id(flow.name, number), true,
                                  fence_state(state, topic.name), state.stranded_in(topic.name)};
        }
    }
    for (const auto& [which, row] : state.stranded()) {
        if (const auto topic = topics.find(which.topic); topic != topics.end() && row.expires) {
            const double left = std::max(to_seconds(*row.expires - now), 0.0);
            topic->second.stranded_headroom_seconds =
                std::min(left, topic->second.stranded_headroom_seconds.value_or(left));
        }
    }
    failover_status status{.next_steps = outstanding(flow, state)};
    std::ranges::transform(topics, std::back_inserter(status.topics),
                           [](const auto& entry) { return entry.second; });
    std::size_t older =
        state.operations().size() - std::min(state.operations().size(), operations_in_status_max);
    for (const auto& [number, each] : state.operations()) {
        if (older > 0) {
            --older;
            continue;
        }
        status.operations.push_back(
            {operation_id(flow.name, number), std::string{name_of(each->request.kind)},
             std::string{name_of(each->state)}, each->is_active(), each->request.asked, each->request.caller,
             each->waiting_for.empty() ? each->reason : "Waiting for " + each->waiting_for});
    }
    return status;
}

}  // namespace ferry::replicator
