#include <algorithm>

#include "base/slices.hpp"
#include "replicator/failover/readiness/group_census.hpp"
#include "replicator/failover/steps/steps.hpp"
#include "replicator/groups/group_sync.hpp"

namespace ferry::replicator {
namespace {

// Long enough for a commit that group sync had on its way to have landed.
constexpr duration second_look_delay = 150ms;
// For a coordinator that is moving, before a forced failover goes on without the group.
constexpr duration coordinator_time = 10s;

std::string moved_there(const failover_context& context) {
    return fmt::format("It has committed on {} itself.", context.target.alias());
}

std::string active_there(const failover_context& context) {
    return fmt::format("It has members on {}.", context.target.alias());
}

checkpoint::group_row row_of(const std::string& name, const checkpoint::synced_group* synced,
                             const std::set<std::string>& topics, std::string left_alone) {
    checkpoint::group_row row{name, std::move(left_alone)};
    if (synced == nullptr || !row.left_alone.empty()) {
        return row;
    }
    for (const auto& [which, offset] : synced->offsets) {
        if (topics.contains(which.topic)) {
            row.offsets.push_back({which, offset.source.value, offset.target.value});
            row.reread_at_most += offset.reread_at_most;
        }
    }
    return row;
}

step_outcome conclude_groups(std::vector<checkpoint::group_row> rows) {
    std::vector<std::string> left_alone;
    for (const checkpoint::group_row& row : rows) {
        if (!row.left_alone.empty()) {
            left_alone.push_back(row.name);
        }
    }
    const std::string note =
        fmt::format("Set the offsets of {}.", counted(std::ssize(rows) - std::ssize(left_alone), "group"));
    checkpoint::report_part report{.groups = std::move(rows)};
    if (!left_alone.empty()) {
        report.findings.push_back(
            {severity::warning, "group_left_alone",
             fmt::format("These groups keep the offsets that they have on the target: {}. The "
                         "report says why.",
                         a_few_of(left_alone))});
    }
    return done(note, std::move(report));
}

// Empty for a group that was not left alone.
std::string why_left_alone(const failover_context& context, group_state state) {
    if (state == group_state::moved) {
        return moved_there(context);
    }
    return state == group_state::active ? active_there(context) : "";
}

step_task translate_afresh(workbench& bench) {
    failover_context& context = bench.context;
    CO_TRY(co_await context.look_at_source());
    const std::set<std::string> topics = topics_with_offsets(context, bench.request().topics);
    CO_TRY_ASSIGN(group_census census, co_await take_census(context.source, context.flow));
    census = readers_of(std::move(census), topics);
    for (const auto& [name, group] : census) {
        if (group.listed.has_members) {
            co_return waiting_for("you to stop the group {} on {} again", name, context.source.alias());
        }
    }

    auto plan = std::make_shared<lane_plan>(*context.host.plan());
    for (const scoped_topic& topic : bench.request().topics) {
        plan->topics[topic.name] = {topic.name, topic.copy, topic.partitions};
    }
    plan->has_opposite = true;
    group_sync sync{context.env, context.flow, std::move(plan)};
    CO_TRY_ASSIGN(const auto statuses, co_await sync.settle(names_in(census), false));
    std::vector<std::string> settled;
    for (const group_status& group : statuses) {
        if (group.state == group_state::waiting || group.state == group_state::failed) {
            co_return waiting_for("the group {}. {}", group.name, group.explanation);
        }
        if (group.state == group_state::synced) {
            settled.push_back(group.name);
        }
    }
    if (!settled.empty()) {
        co_await context.loop().sleep_for(second_look_delay);
        CO_TRY(co_await context.host.catch_up());
        if (context.failover().find(bench.subject->number)->current_step() != step_kind::commit_offsets) {
            co_return waiting_for("another instance, which has taken this step");
        }
        CO_TRY_ASSIGN(const auto again, co_await sync.settle(settled, true));
        for (const group_status& group : again) {
            if (group.state != group_state::synced) {
                co_return waiting_for("the group {}. {}", group.name, group.explanation);
            }
        }
    }
    std::vector<checkpoint::group_row> rows;
    for (const group_status& group : statuses) {
        const std::string why = why_left_alone(context, group.state);
        rows.push_back(row_of(group.name, sync.journaled(group.name), topics, why));
    }
    co_return conclude_groups(std::move(rows));
}

// What the target lacks of a group's journaled offsets. Absent if the group has moved.
std::optional<kafka::group_offsets> commit_for(const failover_context& context,
                                               const checkpoint::synced_group& synced,
                                               const std::set<std::string>& topics,
                                               const kafka::group_offsets& held) {
    sync_case facts{.journaled = synced};
    kafka::by_partition<kafka::topic_partition> places;
    for (const auto& [which, offset] : synced.offsets) {
        const auto place =
            topics.contains(which.topic) ? place_on_target(context, which, offset) : std::nullopt;
        if (place) {
            places[which] = *place;
            facts.wanted[which] = offset;
        }
        if (place && held.contains(*place)) {
            facts.on_target[which] = held.at(*place);
        }
    }
    const sync_step step = decide_sync(facts);
    kafka::group_offsets commit;
    for (const auto& [which, offset] : step.commit) {
        commit[places.at(which)] = offset;
    }
    return step.journal.moved || synced.moved ? std::nullopt : std::optional{std::move(commit)};
}

step_task commit_journaled(workbench& bench) {
    failover_context& context = bench.context;
    CO_TRY(co_await context.look_at_target());
    checkpoint::group_log log{context.target, context.flow.journal_topic};
    CO_TRY(co_await log.catch_up());
    const std::set<std::string> topics = topics_with_offsets(context, bench.request().topics);
    std::vector<std::string> names = names_in(log.groups());
    std::erase_if(names, [&](const std::string& name) {
        return row_of(name, log.find(name), topics, "").offsets.empty();
    });

    std::map<std::string, std::string> left_alone;
    kafka::by_group<> failures;
    for (const auto& slice : slices_of(names, kafka::groups_per_call_max)) {
        std::map<std::string, kafka::group_offsets> commits;
        for (const auto& [name, held] : co_await kafka::fetch_group_offsets(context.target, slice)) {
            if (!held && kafka::code_of(held.error()) != kafka::error_code::group_id_not_found) {
                failures[name] = fail(held.error());
            } else if (auto commit = commit_for(context, *log.find(name), topics,
                                                held.value_or(kafka::group_offsets{}));
                       !commit) {
                left_alone[name] = moved_there(context);
            } else if (!commit->empty()) {
                commits[name] = *std::move(commit);
            }
        }
        failures.merge(co_await kafka::commit_group_offsets(context.target, std::move(commits)));
    }
    for (const auto& [name, outcome] : failures) {
        if (!outcome && kafka::means_group_has_members(outcome.error())) {
            left_alone[name] = active_there(context);
        } else if (!outcome && may_pass(outcome.error()) && bench.time_in_step() < coordinator_time) {
            co_return waiting_for("the group {} on {}: {}", name, context.target.alias(),
                                  outcome.error().message);
        } else if (!outcome) {
            left_alone[name] = fmt::format("Its offsets cannot be set: {}.", outcome.error().message);
        }
    }
    std::vector<checkpoint::group_row> rows;
    rows.reserve(names.size());
    for (const std::string& name : names) {
        rows.push_back(row_of(name, log.find(name), topics, left_alone[name]));
    }
    co_return conclude_groups(std::move(rows));
}

}  // namespace

std::optional<kafka::topic_partition> place_on_target(const failover_context& context,
                                                      const kafka::topic_partition& source,
                                                      const checkpoint::synced_offset& synced) {
    if (const checkpoint::partition_record* record = context.offsets.record_of(source)) {
        const bool is_current = synced.source.value < 0 || synced.basis.history == record->history;
        return is_current ? std::optional{record->target()} : std::nullopt;
    }
    return original_of_returning(context.flow, source.topic).transform([&](std::string original) {
        return kafka::topic_partition{std::move(original), source.partition};
    });
}

step_task commit_offsets_step(workbench& bench) {
    return bench.is_forced() ? commit_journaled(bench) : translate_afresh(bench);
}

}  // namespace ferry::replicator
