#include "replicator/groups/group_sync.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/slices.hpp"

namespace ferry::replicator {
namespace {

// A commit on the source should be on the target within two seconds, and one that waits for output takes
// two rounds.
constexpr duration round_pause = 400ms;
constexpr duration search_time_per_round = 500ms;
constexpr duration operator_round_pause = 150ms;

}  // namespace

task<> group_sync::run() {
    event_loop& loop = sync_.env.loop;
    while (!stopping_) {
        const instant began = loop.now();
        result<> outcome;
        sync_.offsets.know_lanes(sync_.plan->control->lanes());
        if (sync_.plan->control->is_failed_over()) {
            sync_.groups.clear();
        } else if (sync_.flow.sync_groups && !sync_.plan->control->flow_paused()) {
            outcome = co_await sync_all();
        }
        if (outcome) {
            outcome = co_await deletions_.follow_if_due();
        }
        if (!outcome && !problem_ && outcome.error().kind != error_kind::in_use) {
            log::warning("{}: a round of group sync failed: {}", sync_.flow.name, outcome.error().message);
        }
        problem_ = outcome ? std::nullopt : std::optional{outcome.error().message};
        // With thousands of groups, the brokers get as long a rest as the round took, up to a second.
        if (!stopping_) {
            co_await stopped_.wait_for(std::clamp<duration>(loop.now() - began, round_pause, 1s));
        }
    }
}

void group_sync::stop() {
    stopping_ = true;
    stopped_.notify_all();
}

task<result<sync_round>> group_sync::begin_round() {
    // The journal comes first, so that its groups are reported while the source is away.
    CO_TRY(co_await sync_.target.refresh({sync_.flow.journal_topic}));
    CO_TRY(co_await sync_.log.catch_up());
    CO_TRY(co_await sync_.source.refresh({}));
    sync_round round{.on_source = co_await kafka::list_consumer_groups(sync_.source),
                     .search_time_left = search_time_per_round};
    std::erase_if(round.on_source.groups,
                  [this](const auto& entry) { return !sync_.selector.selects(entry.first); });
    if (round.on_source.gap && kafka::is_withheld(*round.on_source.gap)) {
        sync_.notices.insert(
            fmt::format("{} does not list its groups: {}. Only those that `groups` spells out are synced.",
                        sync_.source.alias(), round.on_source.gap->message));
        for (const std::string& name : sync_.selector.named()) {
            round.on_source.groups[name];
        }
        round.on_source.gap.reset();
    }
    if (!round.on_source.groups.empty()) {
        round.on_target = co_await kafka::list_consumer_groups(sync_.target);
    }
    co_return round;
}

task<result<>> group_sync::sync_all() {
    result<sync_round> begun = co_await begin_round();
    if (!begun) {
        describe_from_journal();
    }
    CO_TRY_ASSIGN(sync_round round, std::move(begun));
    std::set<std::string> names;
    for (const auto& [name, listed] : round.on_source.groups) {
        names.insert(name);
    }
    for (const auto& [name, synced] : sync_.log.groups()) {
        if (sync_.selector.selects(name)) {
            names.insert(name);
        }
    }
    const auto is_wanted = [&](const std::string& name) { return names.contains(name); };
    std::erase_if(sync_.groups, [&](const auto& entry) { return !is_wanted(entry.first); });
    sync_.gate.keep_only(is_wanted);
    sync_.checkpoints.keep_only(is_wanted);

    std::vector<std::string> slice;
    for (const std::string& name : names) {
        slice.push_back(name);
        if (!stopping_ && (slice.size() == kafka::groups_per_call_max || name == *names.rbegin())) {
            CO_TRY(co_await sync_pass{sync_, round}.run(std::exchange(slice, {})));
        }
    }
    CO_TRY(co_await tend_gate());
    if (const result<> compacted = co_await sync_.log.compact_if_due();
        !compacted && !kafka::is_withheld(compacted.error())) {
        co_return compacted;
    }
    if (round.on_source.gap) {
        co_return fail(round.on_source.gap->within("some new groups cannot be listed"));
    }
    co_return {};
}

// Without the source, nothing says whether a group's offsets are still its newest.
void group_sync::describe_from_journal() {
    for (const auto& [name, synced] : sync_.log.groups()) {
        if (!sync_.selector.selects(name)) {
            continue;
        }
        group_memory& memory = sync_.groups[name];
        memory.is_listed = true;
        memory.current_as_of = synced.moved ? std::nullopt : memory.current_as_of;
        memory.status = {
            .name = name,
            .state = synced.moved ? group_state::moved : group_state::waiting,
            .explanation =
                synced.moved
                    ? fmt::format("It has moved to {}.", sync_.target.alias())
                    : "Its newest offsets cannot be read now. The last ones that were translated stand.",
            .partitions = static_cast<std::int32_t>(synced.offsets.size()),
        };
    }
}

task<result<>> group_sync::tend_gate() {
    if (sync_.gate.needs_ends() || !sync_.gate.awaited().empty()) {
        CO_TRY(co_await sync_.source.refresh_all());
        kafka::by_partition<std::int64_t> questions;
        for (const auto& [name, topic] : sync_.source.view().topics) {
            for (std::int32_t number = 0; sync_.copies(name) && number < std::ssize(topic.partitions);
                 ++number) {
                questions[{name, number}] = kafka::latest_offset;
            }
        }
        kafka::by_partition<std::int64_t> ends;
        for (const auto& [which, end] : co_await kafka::list_offsets(sync_.source, std::move(questions),
                                                                     kafka::isolation::read_uncommitted)) {
            ends[which] = end.value_or(INT64_MAX);
        }
        if (sync_.gate.needs_ends()) {
            sync_.gate.set_ends(ends);
        }
        CO_TRY(co_await sync_.offsets.catch_up());
        // An end that could not be read, or that a cut or a re-creation has taken away, gives way to the
        // present one.
        sync_.gate.advance([&](const kafka::topic_partition& which, std::int64_t awaited) {
            const checkpoint::partition_record* record = sync_.offsets.record_of(which);
            const std::int64_t end = ends.contains(which) ? std::min(awaited, ends.at(which)) : 0;
            const kafka::topic_view* topic = sync_.source.view().topic(which.topic);
            return end == 0 || (record != nullptr && topic != nullptr &&
                                record->source_topic_id == topic->id && record->position.value >= end);
        });
    }
    co_return {};
}

group_report group_sync::report() const {
    group_report report{.notices = {sync_.notices.begin(), sync_.notices.end()}};
    if (problem_) {
        report.notices.push_back(fmt::format("The last round of group sync failed: {}.", *problem_));
    }
    if (sync_.checkpoints.problem()) {
        report.notices.push_back(*sync_.checkpoints.problem());
    }
    for (const auto& [name, memory] : sync_.groups) {
        if (memory.is_listed) {
            report.groups.push_back(memory.status);
            report.groups.back().checkpoint_latency_ms = sync_.checkpoints.latency_of(name);
            if (memory.current_as_of) {
                report.groups.back().checkpoint_age_seconds =
                    to_seconds(sync_.env.loop.now() - *memory.current_as_of);
            }
        }
    }
    return report;
}

task<result<translation>> group_sync::translate(kafka::topic_partition source, std::int64_t offset,
                                                direction towards) {
    CO_TRY(co_await sync_.target.refresh({sync_.flow.journal_topic, sync_.topics.target_name(source.topic)}));
    CO_TRY(co_await sync_.offsets.catch_up());
    const checkpoint::partition_record* record = sync_.offsets.record_of(source);
    if (record == nullptr) {
        co_return fail(error_kind::not_found, "{} has not copied {}. Use the topic's name on {}",
                       sync_.flow.name, source.text(), sync_.source.alias());
    }
    const bool to_target = towards == direction::to_target;
    CO_TRY_ASSIGN(const translated found, co_await (to_target ? sync_.offsets.to_target(source, offset)
                                                              : sync_.offsets.to_source(source, offset)));
    translation answer{.offset = found.offset, .exact = false};
    if (found.expired) {
        answer.explanation = fmt::format("{} has dropped that record. This is where the offset map starts.",
                                         sync_.target.alias());
    } else if (found.ahead) {
        answer.explanation =
            "Not all records before that offset are copied yet. A consumer would read those again.";
    } else if (found.is_inherited) {
        answer.explanation =
            "MirrorMaker 2 copied this part. A consumer misses nothing from here, and may read some records "
            "again.";
    } else if (found.reread_at_most > 0) {
        answer.explanation =
            fmt::format("Records of both clusters interleave here. A consumer reads at most {} again.",
                        found.reread_at_most);
    } else {
        answer.exact = true;
    }
    co_return answer;
}

task<result<group_status>> group_sync::sync_one(const std::string& group, bool overwrite,
                                                bool needs_no_members) {
    if (!sync_.selector.selects(group)) {
        co_return fail(error_kind::not_found,
                       "{} does not sync a group {}. See `groups` and `exclude_groups`", sync_.flow.name,
                       group);
    }
    CO_TRY_ASSIGN(sync_round round, co_await begin_round());
    round.by_operator = true;
    round.overwrite = overwrite;
    CO_TRY(co_await sync_pass{sync_, round}.run({group}));
    CO_TRY(co_await tend_gate());
    const auto found = sync_.groups.find(group);
    if (found == sync_.groups.end() || !found->second.is_listed) {
        co_return fail(error_kind::not_found,
                       "the group {} has no offsets on {} in the topics that {} copies", group,
                       sync_.source.alias(), sync_.flow.name);
    }
    group_status status = found->second.status;
    const auto listed = round.on_source.groups.find(group);
    if (needs_no_members && status.state == group_state::synced &&
        (listed == round.on_source.groups.end() ? round.on_source.gap.has_value()
                                                : listed->second.has_members)) {
        status.state = group_state::waiting;
        status.explanation =
            fmt::format("It still has members on {}. Stop them first.", sync_.source.alias());
    }
    co_return status;
}

task<result<group_status>> group_sync::move_group(std::string group, instant deadline) {
    // The second look, a moment later, shows that no other instance had an older commit on its way.
    std::optional<checkpoint::synced_group> settled;
    for (event_loop& loop = sync_.env.loop;; co_await loop.sleep_for(operator_round_pause)) {
        result<group_status> status = co_await sync_one(group, false, true);
        if (status ? status->state == group_state::moved : status.error().kind == error_kind::not_found) {
            co_return status;
        }
        const bool is_synced = status && status->state == group_state::synced;
        if (is_synced && settled == *sync_.log.find(group)) {
            settled->moved = true;
            if (co_await sync_.log.write({{group, *settled}})) {
                log::info("{}: moved the group {} to {}", sync_.flow.name, group, sync_.target.alias());
                status->state = group_state::moved;
                co_return status;
            }
        }
        settled = is_synced ? std::optional{*sync_.log.find(group)} : std::nullopt;
        if (!is_synced && loop.now() + operator_round_pause >= deadline) {
            co_return fail(error_kind::refused, "the group {} is not moved. {}", group,
                           status ? status->explanation : status.error().message);
        }
    }
}

task<result<std::vector<group_status>>> group_sync::settle(std::vector<std::string> groups, bool overwrite) {
    CO_TRY_ASSIGN(sync_round round, co_await begin_round());
    round.search_time_left = duration::max();
    round.by_operator = round.is_final = true;
    round.overwrite = overwrite;
    std::vector<group_status> statuses;
    for (const auto& slice : slices_of(groups, kafka::groups_per_call_max)) {
        CO_TRY(co_await sync_pass{sync_, round}.run(slice));
    }
    for (const std::string& name : groups) {
        if (const auto found = sync_.groups.find(name); found != sync_.groups.end()) {
            statuses.push_back(found->second.status);
        }
    }
    co_return statuses;
}

task<result<group_status>> group_sync::follow_group(std::string group, instant deadline) {
    for (event_loop& loop = sync_.env.loop;; co_await loop.sleep_for(operator_round_pause)) {
        const result<group_status> status = co_await sync_one(group, true, false);
        if (status && status->state > group_state::waiting) {
            co_return fail(error_kind::refused, "the group {} does not follow {} again. {}", group,
                           sync_.source.alias(),
                           status->state == group_state::moved ? "Stop its members on the target first."
                                                               : status->explanation);
        }
        if (status || status.error().kind != error_kind::in_use || loop.now() >= deadline) {
            co_return status;
        }
    }
}

}  // namespace ferry::replicator
