#include "replicator/lane/history/inspector.hpp"

#include <algorithm>
#include <set>

#include "base/async/combinators.hpp"
#include "base/log.hpp"
#include "replicator/status/pacing.hpp"

namespace ferry::replicator {
namespace {

// Partitions that fail together are inspected together, although their pauses differ a little.
constexpr duration gathering_time = 20ms;
constexpr pacing leftover_search_pace{2s, 2000, 10s};

// Nothing of it is under way, and nothing can begin.
bool is_at_rest(const partition_term& term) {
    return !term.verified && !term.change && term.left_open == leftover::none && !term.listed_ready &&
           !term.in_transaction;
}

result<> check_has_leader(const kafka::cluster_view& view, const kafka::topic_partition& name) {
    if (const kafka::topic_view* topic = view.topic(name.topic)) {
        TRY(kafka::check(topic->problem));
    }
    if (view.partition(name) == nullptr) {
        return fail(error_kind::not_found, "it does not exist");
    }
    if (view.leader_of(name) == kafka::no_node) {
        return fail(error_kind::unreachable, "it has no leader");
    }
    return {};
}

std::int64_t seen_uncopied(const lane_partition& partition, const checkpoint::partition_record& record) {
    const auto ends = partition.lag.ends();
    return ends ? std::max<std::int64_t>(ends->last_stable - record.position, 0) : 0;
}

// Passing the inspection shows that these are over. The others end when a read or a write succeeds.
bool inspection_sees(cause why) {
    return why == cause::takeover_pending || why == cause::target_topic ||
           why == cause::source_cluster_changed;
}

}  // namespace

result<> check_writable(const lane_context& lane, const lane_partition& partition) {
    TRY(check_has_leader(lane.target.view(), partition.target));
    const std::int32_t in_sync = lane.target.view().partition(partition.target)->replicas_in_sync;
    const std::int32_t needed =
        partition.topic != nullptr ? partition.topic->min_insync_replicas.value_or(0) : 0;
    // Some services list no replicas at all.
    if (in_sync > 0 && in_sync < needed) {
        return fail(error_kind::refused, "it has {} replicas in sync, and min.insync.replicas is {}", in_sync,
                    needed);
    }
    return {};
}

task<> inspector::run() {
    while (true) {
        pass_over_as_ordered();
        const instant now = lane_.loop().now();
        std::vector<lane_partition*> due;
        instant next = instant::max();
        for (auto& [name, partition] : lane_.partitions) {
            if (awaits_inspection(partition)) {
                next = std::min(next, partition.inspect_at);
                if (partition.inspect_at <= now + gathering_time) {
                    due.push_back(&partition);
                }
            }
        }
        if (next <= now) {
            co_await inspect(std::move(due));
        } else if (next == instant::max()) {
            co_await lane_.inspection_wanted.wait();
        } else {
            co_await lane_.inspection_wanted.wait_until(next);
        }
    }
}

void inspector::pass_over_as_ordered() {
    const checkpoint::control_state& control = lane_.newest_control();
    for (const auto& [name, row] : control.failover().passed_over()) {
        const auto found = lane_.partitions.find(name);
        if (found == lane_.partitions.end() || !found->second.paused || !is_at_rest(found->second.term)) {
            continue;
        }
        if (const checkpoint::partition_record* record = lane_.record_of(found->second)) {
            if (verdict moved = pass_over(*record, row, control.source_cluster_id());
                moved.record != *record) {
                lane_.propose(found->second, std::move(moved));
            }
        }
    }
}

task<> inspector::watch_for_leftovers() {
    while (lane_.producer.transactional_id()) {
        co_await lane_.loop().sleep_for(leftover_search_pace.among(lane_.partitions.size()));
        kafka::by_partition<std::tuple<lane_partition*, route, std::uint64_t>> asked;
        std::vector<kafka::topic_partition> names;
        for (auto& [name, partition] : lane_.partitions) {
            if (!is_at_rest(partition.term)) {
                continue;
            }
            const route target = route::to(lane_.target.view(), partition.target);
            const checkpoint::partition_record* record = lane_.record_of(partition);
            if (record != nullptr && record->target_topic_id == target.topic_id &&
                target != partition.term.searched && check_writable(lane_, partition)) {
                asked[partition.target] = {&partition, target, partition.term.verification};
                names.push_back(partition.target);
            }
        }
        for (const auto& [name, producers] :
             co_await kafka::describe_producers(lane_.target, std::move(names))) {
            const auto& [partition, target, verification] = asked.at(name);
            if (!is_at_rest(partition->term) || partition->term.verification != verification ||
                (!producers && !kafka::is_withheld(producers.error()))) {
                continue;
            }
            partition->term.searched = target;
            if (const auto open =
                    producers ? open_transaction_of(lane_.producer.id(), *producers) : std::nullopt) {
                partition->term.searched = {};
                co_await settle_uninspected(*partition, *open);
            }
        }
    }
}

// Nobody has looked for a cut, which can take the marker of any earlier transaction, also an aborted one.
task<> inspector::settle_uninspected(lane_partition& partition, kafka::active_producer open) {
    const std::uint64_t verification = partition.term.verification;
    const result<bool> covered = co_await holds_a_copy_at(lane_, partition.source, {open.open_since});
    if (covered && is_at_rest(partition.term) && partition.term.verification == verification) {
        settle(partition, open, *covered);
    }
}

bool inspector::awaits_inspection(const lane_partition& partition) const {
    if (!is_at_rest(partition.term) || partition.paused || lane_.awaits_takeover(partition)) {
        return false;
    }
    const checkpoint::partition_record* record = lane_.record_of(partition);
    if (record == nullptr || record->source_deleted) {
        return partition.topic != nullptr;
    }
    return !record->held ||
           lane_.plan->control->resumed_since(partition.source.topic, record->held->control_end);
}

task<> inspector::inspect(std::vector<lane_partition*> partitions) {
    std::set<std::string> sources;
    std::set<std::string> targets;
    for (const lane_partition* partition : partitions) {
        sources.insert(partition->source.topic);
        targets.insert(partition->target.topic);
    }
    std::vector<task<result<>>> refreshes;
    refreshes.push_back(lane_.source.refresh({sources.begin(), sources.end()}));
    refreshes.push_back(lane_.target.refresh({targets.begin(), targets.end()}));
    const auto refreshed = co_await when_all(lane_.loop(), std::move(refreshes));

    // A whole cluster that is away is the flow's problem, not a halt of each partition.
    const bool both_answer = refreshed[0] && refreshed[1];
    std::erase_if(partitions, [&](lane_partition* partition) {
        if (!both_answer) {
            partition->failing_since.reset();
            lane_.doubt_source(*partition);
        }
        return !both_answer || !source_is_usable(*partition) || !target_is_usable(*partition);
    });

    for (evidence& found : co_await gather_evidence(lane_, std::move(partitions))) {
        if (found.source_failure) {
            lane_.source_failed(*found.partition, *found.source_failure);
        } else if (found.target_failure) {
            lane_.target_failed(*found.partition, *found.target_failure);
        } else if (awaits_inspection(*found.partition) && found.partition->topic != nullptr &&
                   found.partition->term.verification == found.verification) {
            decide(found);
        }
    }
    lane_.routes_changed.notify_all();
}

bool inspector::source_is_usable(lane_partition& partition) {
    const checkpoint::partition_record* record = lane_.record_of(partition);
    const std::string cluster_id = lane_.source.view().cluster_id.value_or("");
    const std::string& accepted = lane_.plan->control->source_cluster_id();
    if (cluster_id != accepted) {
        lane_.halt_at_record(partition, cause::source_cluster_changed,
                             record ? record->position : source_offset{},
                             explain_changed_cluster(lane_.flow, accepted, cluster_id));
        return false;
    }
    const result<> readable = check_has_leader(lane_.source.view(), partition.source);
    if (!readable && readable.error().kind == error_kind::not_found) {
        source_is_missing(partition);
    } else if (!readable) {
        lane_.source_failed(partition, readable.error());
    }
    return readable.has_value();
}

// One broker's metadata can be late, so a topic counts as deleted only when it stays away.
void inspector::source_is_missing(lane_partition& partition) {
    const checkpoint::partition_record* record = lane_.record_of(partition);
    lane_.doubt_source(partition);
    if (record != nullptr && !record->source_deleted && lane_.out_of_patience(partition)) {
        lane_.clear_halt(partition);
        partition.failing_since.reset();
        lane_.propose(partition, mark_deleted(*record, seen_uncopied(partition, *record), around(partition)));
    }
}

bool inspector::target_is_usable(lane_partition& partition) {
    if (partition.topic == nullptr) {
        // The flow has yet to create the copy, or says why it cannot.
        lane_.doubt_source(partition);
        return false;
    }
    if (partition.topic->halt_reason) {
        lane_.halt_partition(partition, cause::target_topic, *partition.topic->halt_reason);
        return false;
    }
    const result<> writable = check_writable(lane_, partition);
    if (!writable) {
        lane_.target_failed(partition, writable.error());
    }
    return writable.has_value();
}

bool inspector::must_wait_for_takeover(const evidence& found) {
    lane_partition& partition = *found.partition;
    // A new partition is journaled first, since the opposite flow may be waiting for this one in turn.
    if (!found.copies_end && lane_.record_of(partition) != nullptr) {
        lane_.doubt_source(partition);
        if (lane_.out_of_patience(partition)) {
            lane_.halt_partition(partition, cause::takeover_pending,
                                 fmt::format("It waits for the flow from {} to take this topic over from "
                                             "MirrorMaker 2, so that no copy goes back.",
                                             lane_.flow.target.alias));
        }
        return true;
    }
    const std::optional<stopping_point>& stop = partition.takeover;
    const bool has_saved_position = stop && stop->saved;
    if (stop && stop->copy_end != found.target.log_end.value &&
        !lane_.has_only_own_records(partition, has_saved_position)) {
        partition.takeover.reset();
        lane_.inspection_wanted.notify_all();
        return true;
    }
    return false;
}

void inspector::decide(evidence& found) {
    lane_partition& partition = *found.partition;
    if (found.open_producer) {
        settle(partition, *found.open_producer, found.open_is_copied);
        return;
    }
    if (must_wait_for_takeover(found)) {
        return;
    }
    if (partition.halted && inspection_sees(partition.halted->shown.why)) {
        lane_.clear_halt(partition);
    }

    const checkpoint::partition_record* known = lane_.record_of(partition);
    verdict outcome;
    if (const auto stop = std::exchange(partition.takeover, std::nullopt);
        known == nullptr && stop && stop->is != stopping_point::kind::not_begun) {
        outcome = take_over(partition.source, *stop, found.source, found.target, around(partition));
        log::info("{} {}: taking over from MirrorMaker 2 at offset {}", lane_.flow.name,
                  partition.source.text(), stop->next);
    } else if (known == nullptr) {
        outcome = adopt(partition.source, found.start, found.source, found.target, around(partition));
    } else {
        found.source.seen_uncopied = seen_uncopied(partition, *known);
        outcome = reconcile(*known, found.source, found.target, around(partition));
    }
    if (!outcome.record.taken_over.value_or(checkpoint::takeover{}).had_saved_position) {
        outcome.record.position =
            std::max(outcome.record.position, found.copies_end.value_or(source_offset{}));
    }
    partition.term.source = found.source_route;
    partition.term.nearby.reset();
    partition.term.claim = 0;
    partition.term.target = found.target_route;
    partition.term.verified = !outcome.record.held && found.copies_end;
    ++partition.term.verification;
    partition.pipe.restart(outcome.record);
    if (must_write_first(outcome.record, lane_.flow)) {
        partition.pipe.expect_first_at(found.target.log_end);
    }
    if (known != nullptr && outcome.record == *known) {
        partition.lag.observe(found.ends);
    } else {
        lane_.propose(partition, std::move(outcome));
    }
}

void inspector::settle(lane_partition& partition, const kafka::active_producer& open, bool covered) {
    ++partition.term.verification;  // Evidence that is on its way still shows the transaction as open.
    if (open.id != lane_.producer.id()) {
        lane_.halt_partition(
            partition, cause::target_topic,
            fmt::format(
                "{} on {} has a transaction open from offset {} under ferry's former producer id {}, which "
                "ferry cannot end. The journal says that it was {}. Kafka's kafka-transactions tool can "
                "abort it.",
                partition.target.text(), lane_.flow.target.alias, open.open_since, open.id,
                covered ? "committed" : "aborted"));
        return;
    }
    log::warning("{} {}: {} lost the marker of the transaction at its offset {}. Ferry {} it again.",
                 lane_.flow.name, partition.source.text(), lane_.flow.target.alias, open.open_since,
                 covered ? "commits" : "aborts");
    partition.term.left_open = covered ? leftover::to_commit : leftover::to_abort;
    lane_.changing.push_back(&partition);
    lane_.work_arrived.notify_all();
}

circumstances inspector::around(const lane_partition& partition) const {
    const checkpoint::control_state& control = *lane_.plan->control;
    const checkpoint::partition_record* record = lane_.record_of(partition);
    return {lane_.flow, lane_.loop().wall_now(), control.end(),
            record != nullptr && control.reseeded(partition.source.topic, record->target_topic_id)};
}

}  // namespace ferry::replicator
