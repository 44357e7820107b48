#include <algorithm>

#include "replicator/failover/readiness/assessment.hpp"
#include "replicator/failover/readiness/group_census.hpp"

namespace ferry::replicator {
namespace {

bool is_streams_topic_of(const std::string& group, std::string_view topic) {
    return topic.starts_with(group + "-") &&
           (topic.ends_with("-changelog") || topic.ends_with("-repartition"));
}

// Without the source, the journal's last word on each group stands in for it.
group_census journaled_groups(const checkpoint::group_log& log) {
    group_census census;
    for (const auto& [name, group] : log.groups()) {
        for (const auto& [which, synced] : group.offsets) {
            census[name].offsets[which] = {synced.source.value, synced.metadata};
        }
    }
    return census;
}

// Half of such a group would read on each side, or its state would stay behind its input.
void check_split(assessment& check, const std::string& name, const counted_group& group) {
    std::set<std::string> outside;
    const std::shared_ptr<const lane_plan> plan = check.context.host.plan();
    for (const auto& [copy, origin] : plan->control->copies()) {
        const std::string& topic = origin.source_topic;
        const auto first = group.offsets.lower_bound({topic, 0});
        const bool is_read = first != group.offsets.end() && first->first.topic == topic;
        if ((is_read || is_streams_topic_of(name, topic)) && check.draft.topic(topic) == nullptr &&
            !plan->left_out.contains(topic)) {
            outside.insert(topic);
        }
    }
    if (!outside.empty() && !check.order.topics.empty()) {
        check.note(
            severity::blocker, "split_group",
            fmt::format("The group {} also uses {}. Add that with --topic, or fail the whole flow over.",
                        name, a_few_of({outside.begin(), outside.end()})));
    }
}

void check_streams_state(assessment& check, const std::string& name) {
    const failover_context& context = check.context;
    std::set<std::string> changelogs;
    for (const auto& [topic, view] : context.source.view().topics) {
        changelogs.insert(topic);
    }
    for (const scoped_topic& topic : check.draft.request.topics) {
        changelogs.insert(topic.name);
    }
    std::erase_if(changelogs, [&](const std::string& topic) {
        const scoped_topic* scoped = check.draft.topic(topic);
        return !is_streams_topic_of(name, topic) || (scoped != nullptr && scoped->copy == topic);
    });
    if (!changelogs.empty()) {
        check.note(
            severity::warning, "streams_state",
            fmt::format(
                "The Kafka Streams application {} would start on {} without its state. It needs {} there "
                "under the same name, so copy that with `naming: same`.",
                name, context.target.alias(), a_few_of({changelogs.begin(), changelogs.end()})));
    }
}

void check_sync_states(assessment& check, const group_census& readers) {
    std::vector<std::string> active_there;
    for (const group_status& group : check.status.groups) {
        if (readers.contains(group.name) && group.state == group_state::failed) {
            check.note(check.unless_forced(), "group_not_translated",
                       fmt::format("The group {} is not synced. {}", group.name, group.explanation));
        } else if (readers.contains(group.name) && group.state == group_state::active) {
            active_there.push_back(group.name);
        }
    }
    if (!active_there.empty()) {
        check.note(
            severity::warning, "group_active_on_target",
            fmt::format("Members on {} keep ferry from setting the offsets of {}. Stop them, unless they "
                        "are meant to go on from where they are.",
                        check.context.target.alias(), a_few_of(active_there)));
    }
}

}  // namespace

task<result<>> check_groups(assessment& check) {
    failover_context& context = check.context;
    checkpoint::group_log log{context.target, context.flow.journal_topic};
    CO_TRY(co_await log.catch_up());
    result<group_census> census = journaled_groups(log);
    if (!check.is_forced()) {
        // A transaction that commits offsets hides them for a moment, which does not matter yet.
        census = co_await take_census(context.source, context.flow, false);
    }
    if (!census) {
        check.note(severity::blocker, "groups_unreadable",
                   fmt::format("Ferry cannot read {}.", census.error().message));
        co_return {};
    }

    const std::set<std::string> topics = topics_with_offsets(context, check.draft.request.topics);
    const group_census readers = readers_of(*std::move(census), topics);
    std::vector<std::string> active;
    for (const auto& [name, group] : readers) {
        check.draft.request.groups.push_back(name);
        if (const checkpoint::synced_group* synced = log.find(name); synced == nullptr || !synced->moved) {
            check_split(check, name, group);
            check_streams_state(check, name);
        }
        if (group.listed.has_members) {
            active.push_back(name);
        }
    }
    check_sync_states(check, readers);
    if (!active.empty()) {
        check.note(severity::note, "groups_active",
                   fmt::format("The failover waits until you have stopped these groups on {}: {}.",
                               context.source.alias(), a_few_of(active)));
    }
    if (!check.is_forced()) {
        const group_census others =
            readers_of(co_await count_unselected(context.source, context.flow), topics);
        if (!others.empty()) {
            check.note(
                severity::warning, "group_not_synced",
                fmt::format(
                    "The flow does not sync these groups, so they would have no offsets on {}: {}. Add "
                    "them to `groups`, or to `exclude_groups` if that is meant.",
                    context.target.alias(), a_few_of(names_in(others))));
        }
    }
    co_return {};
}

}  // namespace ferry::replicator
