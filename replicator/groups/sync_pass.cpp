#include "replicator/groups/sync_pass.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/planted_bugs.hpp"

namespace ferry::replicator {
namespace {

// An offset can expire on the target however often it is committed, and a group can move without a trace on
// the source. Both show within this time.
constexpr duration read_back_interval = 5s;

template <class Offsets, class Ends, class Lag>
std::optional<std::int64_t> summed_lag(const Offsets& offsets, const Ends& ends, Lag lag_of) {
    std::int64_t sum = 0;
    for (const auto& [which, offset] : offsets) {
        const auto found = ends.find(which);
        const std::optional<std::int64_t> lag =
            found == ends.end() ? std::nullopt : lag_of(offset, found->second);
        if (!lag) {
            return std::nullopt;
        }
        sum += std::max<std::int64_t>(*lag, 0);
    }
    return sum;
}

std::optional<std::int64_t> distance_to(std::optional<std::int64_t> end, std::int64_t offset) {
    return end ? std::optional{*end - offset} : std::nullopt;
}

std::optional<std::int64_t> if_known(const result<std::int64_t>& offset) {
    return offset ? std::optional{*offset} : std::nullopt;
}

std::int64_t planted_error(std::int64_t read_but_not_copied) {
    if (is_planted(bug::publish_offsets_first)) {
        return std::max<std::int64_t>(read_but_not_copied, 0);
    }
    if (is_planted(bug::translate_one_early)) {
        return -1;
    }
    return is_planted(bug::translate_one_late) ? 1 : 0;
}

}  // namespace

task<result<>> sync_pass::run(std::vector<std::string> names) {
    co_await read_source(std::move(names));
    if (visits_.empty()) {
        co_return {};
    }
    // After the offsets, so that the journals know whatever those refer to.
    CO_TRY(co_await sync_.offsets.catch_up(sync_.plan->has_opposite));
    CO_TRY(co_await sync_.log.catch_up());
    CO_TRY(co_await read_partitions());
    for (auto& [name, group] : visits_) {
        if (const checkpoint::synced_group* journaled = sync_.log.find(name)) {
            group.facts.journaled = *journaled;
        }
        if (group.status.state != group_state::failed) {
            keep_translatable(name, group);
            co_await translate(name, group);
        }
    }
    co_await read_target();
    CO_TRY(co_await write());
    if (sync_.flow.mirror_maker.checkpoints) {
        co_await write_checkpoints();
    }
    for (auto& [name, group] : visits_) {
        conclude(name, group);
    }
    co_return {};
}

// The worst state stands, with its first reason.
void sync_pass::mark(visit& group, group_state state, std::string explanation) {
    if (state > group.status.state) {
        group.status.state = state;
        group.status.explanation = std::move(explanation);
    }
}

task<> sync_pass::read_source(std::vector<std::string> names) {
    const instant began = sync_.env.loop.now();
    for (auto& [name, offsets] : co_await kafka::fetch_group_offsets(sync_.source, std::move(names))) {
        visit group{.on_source = {.read_at = began}, .status = {.name = name}};
        if (offsets) {
            std::erase_if(*offsets, [this](const auto& entry) { return !sync_.syncs(entry.first.topic); });
            group.on_source.offsets = std::move(*offsets);
        } else if (kafka::code_of(offsets.error()) != kafka::error_code::group_id_not_found) {
            mark(group, group_state::failed,
                 fmt::format("Its offsets cannot be read on {}: {}.", sync_.source.alias(),
                             offsets.error().message));
        }
        if (!group.on_source.offsets.empty() || group.status.state == group_state::failed ||
            sync_.log.find(name)) {
            visits_.emplace(name, std::move(group));
        } else {
            sync_.groups.erase(name);
        }
    }
}

task<result<>> sync_pass::read_partitions() {
    std::set<std::string> sources;
    std::set<std::string> targets;
    for (const auto& [name, group] : visits_) {
        for (const auto& [which, offset] : group.on_source.offsets) {
            if (const checkpoint::partition_record* record = sync_.offsets.record_of(which)) {
                ends_[which];
                targets.insert(record->target_topic);
            }
            sources.insert(which.topic);
        }
    }
    CO_TRY(co_await sync_.source.refresh({sources.begin(), sources.end()}));
    CO_TRY(co_await sync_.target.refresh({targets.begin(), targets.end()}));

    kafka::by_partition<std::int64_t> source_ends;
    kafka::by_partition<std::int64_t> target_starts;
    kafka::by_partition<std::int64_t> target_ends;
    for (const auto& [which, ends] : ends_) {
        const kafka::topic_partition copy = sync_.offsets.record_of(which)->target();
        source_ends[which] = target_ends[copy] = kafka::latest_offset;
        target_starts[copy] = kafka::earliest_offset;
    }
    constexpr auto level = kafka::isolation::read_committed;
    const auto on_source = co_await kafka::list_offsets(sync_.source, std::move(source_ends), level);
    const auto starts = co_await kafka::list_offsets(sync_.target, std::move(target_starts), level);
    const auto on_target = co_await kafka::list_offsets(sync_.target, std::move(target_ends), level);
    for (auto& [which, ends] : ends_) {
        const kafka::topic_partition copy = sync_.offsets.record_of(which)->target();
        ends = {if_known(on_source.at(which)), if_known(starts.at(copy)), if_known(on_target.at(copy))};
    }
    co_return {};
}

void sync_pass::keep_translatable(const std::string& name, visit& group) {
    std::erase_if(group.on_source.offsets, [&](const auto& entry) {
        const auto& [which, committed] = entry;
        const kafka::topic_view* source = sync_.source.view().topic(which.topic);
        // A target that has lost its topics has lost the offset that this one was made from.
        const bool refills = sync_.plan->control->failover().standing(which.topic).refills;
        const auto before = group.facts.journaled.offsets.find(which);
        const bool has_committed =
            before != group.facts.journaled.offsets.end() && before->second.source.value >= 0;
        if (source == nullptr ||
            (!refills && sync_.offsets.was_synced_here(name, which, committed.offset, has_committed))) {
            return true;
        }
        const checkpoint::partition_record* record = sync_.offsets.record_of(which);
        if (record != nullptr && sync_.is_current(*record)) {
            return false;
        }
        if (!sync_.copies(which.topic)) {
            return true;
        }
        group.has_unplaced = true;
        mark(group, group_state::waiting, fmt::format("{} is not being copied yet.", which.text()));
        return true;
    });
}

task<> sync_pass::translate(const std::string& name, visit& group) {
    const timed_offsets* usable = &group.on_source;
    const auto listed = round_.on_source.groups.find(name);
    if (!round_.is_final && !is_planted(bug::skip_output_gate) &&
        sync_.selector.writes_output(
            name, listed == round_.on_source.groups.end() ? kafka::listed_group{} : listed->second,
            group.on_source.offsets)) {
        usable = sync_.gate.pass(name, group.on_source);
    }
    if (usable == nullptr || usable->offsets != group.on_source.offsets) {
        const auto& awaited = sync_.gate.awaited();
        mark(group, group_state::waiting,
             awaited.empty()
                 ? "Its newest offsets wait for its application's output to be copied."
                 : fmt::format("Its newest offsets wait for its application's output: {} must be copied "
                               "up to offset {}, among {} partitions.",
                               awaited.begin()->first.text(), awaited.begin()->second, awaited.size()));
    }
    group.current_as_of =
        usable != nullptr && !group.has_unplaced ? std::optional{usable->read_at} : std::nullopt;

    for (const auto& [which, newest] : group.on_source.offsets) {
        const bool is_released = usable != nullptr && usable->offsets.contains(which);
        result<checkpoint::synced_offset> wanted = fail(error_kind::in_use, "it waits for output");
        if (is_released) {
            wanted = co_await translate_one(which, usable->offsets.at(which), group);
        }
        if (wanted) {
            group.facts.wanted[which] = *std::move(wanted);
            if (const auto& taken = sync_.offsets.record_of(which)->taken_over;
                taken && taken->from_mirror_maker && sync_.flow.commit_groups) {
                group.facts.inherited_until[which] = taken->target.value;
            }
            continue;
        }
        group.current_as_of.reset();
        mark(group, wanted.error().kind == error_kind::in_use ? group_state::waiting : group_state::failed,
             fmt::format("Its offset in {} is not translated: {}.", which.text(), wanted.error().message));
        const auto before = group.facts.journaled.offsets.find(which);
        if (before != group.facts.journaled.offsets.end() &&
            before->second.basis == sync_.offsets.record_of(which)->present_stage()) {
            group.facts.wanted[which] = before->second;
        }
    }
}

task<result<checkpoint::synced_offset>> sync_pass::translate_one(const kafka::topic_partition& which,
                                                                 const kafka::committed_offset& committed,
                                                                 visit& group) {
    const checkpoint::partition_record& record = *sync_.offsets.record_of(which);
    const auto before = group.facts.journaled.offsets.find(which);
    checkpoint::synced_offset wanted = before == group.facts.journaled.offsets.end()
                                           ? checkpoint::synced_offset{.source = {-1}}
                                           : before->second;
    if (wanted.source.value != committed.offset || wanted.provisional || round_.is_final ||
        wanted.basis != record.present_stage()) {
        const bool searches = !sync_.offsets.is_at_hand(which, committed.offset);
        if (searches && round_.search_time_left <= duration::zero()) {
            co_return fail(error_kind::in_use, "it is far behind, and waits for its turn");
        }
        const instant began = sync_.env.loop.now();
        CO_TRY_ASSIGN(const translated found, co_await sync_.offsets.to_target(which, committed.offset));
        round_.search_time_left -= searches ? sync_.env.loop.now() - began : duration{};
        CO_TRY(co_await check_copy_reaches(which, found.offset));
        wanted.source = {committed.offset};
        wanted.target = {found.offset + planted_error(committed.offset - record.position.value)};
        wanted.basis = record.present_stage();
        wanted.provisional = found.provisional;
        wanted.reread_at_most = found.reread_at_most;
    }
    if (committed.offset > record.position.value) {
        group.current_as_of.reset();
        mark(group, group_state::waiting,
             fmt::format("It has read {} up to offset {}, which is copied up to {}.", which.text(),
                         committed.offset, record.position.value));
    }
    // A consumer whose offset is before the log's start may jump to its end.
    wanted.target.value = std::max(wanted.target.value, ends_.at(which).target_start.value_or(0));
    wanted.metadata = committed.metadata;
    co_return wanted;
}

// The journal knows nothing of a cut until the lane has met it.
task<result<>> sync_pass::check_copy_reaches(kafka::topic_partition which, std::int64_t offset) {
    if (offset <= ends_.at(which).target_end.value_or(-1)) {
        co_return {};
    }
    const auto end = co_await kafka::list_offset(sync_.target, sync_.target_of(which), kafka::latest_offset,
                                                 kafka::isolation::read_uncommitted);
    if (!end && !kafka::is_withheld(end.error())) {
        co_return fail(error_kind::in_use, "the copy's end is not known: {}", end.error().message);
    }
    if (end && *end < offset) {
        co_return fail(error_kind::in_use, "the copy is shorter than the journal says");
    }
    co_return {};
}

task<> sync_pass::read_target() {
    const instant now = sync_.env.loop.now();
    std::vector<std::string> names;
    for (auto& [name, group] : visits_) {
        const group_memory& memory = sync_.groups[name];
        const auto is_journaled = [&journaled = group.facts.journaled.offsets](const auto& entry) {
            return journaled.contains(entry.first) && journaled.at(entry.first) == entry.second;
        };
        const bool has_news =
            !group.facts.journaled.moved && !std::ranges::all_of(group.facts.wanted, is_journaled);
        const bool is_concerned =
            !group.facts.wanted.empty() || group.facts.journaled != checkpoint::synced_group{};
        const bool was_read = !group.on_source.offsets.empty() || group.status.state != group_state::failed;
        if (was_read && is_concerned &&
            (has_news || memory.owes_commit || round_.by_operator || now >= memory.read_back_at)) {
            names.push_back(name);
        }
    }
    for (const auto& [name, offsets] : co_await kafka::fetch_group_offsets(sync_.target, std::move(names))) {
        visit& group = visits_.at(name);
        if (!offsets && kafka::code_of(offsets.error()) != kafka::error_code::group_id_not_found) {
            group.current_as_of.reset();
            mark(group, group_state::failed,
                 fmt::format("Its offsets cannot be read on {}: {}.", sync_.target.alias(),
                             offsets.error().message));
            continue;
        }
        group.reads_target = true;
        for (const auto* known : {&group.facts.wanted, &group.facts.journaled.offsets}) {
            for (const auto& [which, synced] : *known) {
                if (const kafka::topic_partition place = sync_.target_of(which);
                    offsets && offsets->contains(place)) {
                    group.facts.on_target[which] = offsets->at(place);
                }
            }
        }
    }
}

task<result<>> sync_pass::write() {
    const instant now = sync_.env.loop.now();
    checkpoint::synced_groups changes;
    std::map<std::string, kafka::group_offsets> commits;
    for (auto& [name, group] : visits_) {
        const auto listed = round_.on_target.groups.find(name);
        const bool is_active = listed != round_.on_target.groups.end() && listed->second.has_members;
        if (is_active) {
            mark(group, group_state::active, fmt::format("It has members on {}.", sync_.target.alias()));
        }
        if (!group.reads_target) {
            continue;
        }
        group_memory& memory = sync_.groups[name];
        group.facts.refresh_due = now >= memory.refresh_at;
        group.facts.overwrite = round_.overwrite && !is_active;
        sync_step step = decide_sync(group.facts);
        if (!checkpoint::group_log::fits(name, step.journal)) {
            mark(group, group_state::failed,
                 "Its offsets and their metadata do not fit in one record of the journal.");
            continue;
        }
        memory.read_back_at = now + read_back_interval;
        if (!sync_.flow.commit_groups && !round_.by_operator) {
            step.commit.clear();
        }
        memory.owes_commit = !step.commit.empty();
        if (step.journal.moved && !group.facts.journaled.moved) {
            log::info("{}: the group {} has committed on {}, and is left alone from now on", sync_.flow.name,
                      name, sync_.target.alias());
        }
        if (step.journal != group.facts.journaled) {
            changes[name] = std::move(step.journal);
        }
        for (auto& [which, offset] : is_active ? kafka::group_offsets{} : std::move(step.commit)) {
            commits[name][sync_.offsets.record_of(which)->target()] = std::move(offset);
        }
    }
    CO_TRY(co_await sync_.log.write(std::move(changes)));

    for (const auto& [name, outcome] :
         co_await kafka::commit_group_offsets(sync_.target, std::move(commits))) {
        group_memory& memory = sync_.groups[name];
        visit& group = visits_.at(name);
        memory.owes_commit = !outcome;
        if (outcome && group.facts.refresh_due) {
            memory.refresh_at = now + sync_.flow.group_refresh_interval;
        } else if (!outcome && kafka::means_group_has_members(outcome.error())) {
            mark(group, group_state::active, fmt::format("It has members on {}.", sync_.target.alias()));
        } else if (!outcome) {
            mark(group, group_state::failed,
                 fmt::format("Its offsets cannot be committed on {}: {}.{}", sync_.target.alias(),
                             outcome.error().message,
                             outcome.error().kind == error_kind::denied
                                 ? " Grant ferry Read on the group and the copy."
                                 : ""));
        }
    }
    co_return {};
}

// Also for a group that has moved: only those who ask get these.
task<> sync_pass::write_checkpoints() {
    std::map<std::string, checkpoint_writer::group_checkpoints> groups;
    for (const auto& [name, group] : visits_) {
        for (const auto& [which, wanted] : group.facts.wanted) {
            groups[name][sync_.target_of(which)] = {wanted.source.value, wanted.target.value,
                                                    wanted.metadata};
        }
    }
    return sync_.checkpoints.write(std::move(groups), round_.by_operator);
}

void sync_pass::conclude(const std::string& name, visit& group) {
    group_memory& memory = sync_.groups[name];
    const checkpoint::synced_group* journaled = sync_.log.find(name);
    const bool has_moved = journaled != nullptr && journaled->moved;
    if (has_moved) {
        mark(group, group_state::moved,
             fmt::format(
                 "It has moved to {}. To overwrite its offsets there, run `ferry move-group {} {} --follow`.",
                 sync_.target.alias(), sync_.flow.name, name));
    }
    group_status& status = group.status;
    status.partitions = static_cast<std::int32_t>(group.on_source.offsets.size());
    if (status.partitions > 0) {
        status.source_lag_records = summed_lag(
            group.on_source.offsets, ends_,
            [](const auto& at, const auto& ends) { return distance_to(ends.source_end, at.offset); });
    }
    if (status.state <= group_state::waiting && !group.facts.wanted.empty()) {
        status.target_lag_records = summed_lag(
            group.facts.wanted, ends_,
            [](const auto& at, const auto& ends) { return distance_to(ends.target_end, at.target.value); });
    } else if (!group.reads_target) {
        status.target_lag_records = memory.status.target_lag_records;
    } else if (!group.facts.on_target.empty()) {
        status.target_lag_records = summed_lag(
            group.facts.on_target, ends_,
            [](const auto& at, const auto& ends) { return distance_to(ends.target_end, at.offset); });
    }
    for (const auto& [which, wanted] : group.facts.wanted) {
        status.reread_at_most += wanted.reread_at_most;
    }
    memory.current_as_of = has_moved ? std::nullopt : std::max(memory.current_as_of, group.current_as_of);
    memory.is_listed = status.partitions > 0 || status.state != group_state::synced;
    memory.is_listed = memory.is_listed && (status.state != group_state::active || journaled != nullptr);
    memory.status = std::move(status);
}

}  // namespace ferry::replicator
