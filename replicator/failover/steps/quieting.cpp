#include <algorithm>

#include "base/async/combinators.hpp"
#include "base/planted_bugs.hpp"
#include "kafka/client/producer_session.hpp"
#include "replicator/failover/readiness/group_census.hpp"
#include "replicator/failover/readiness/readiness.hpp"
#include "replicator/failover/steps/steps.hpp"

namespace ferry::replicator {
namespace {

// Brokers take a few writes after they have acknowledged a fence, for 35 ms at most where it was measured.
constexpr duration stillness = 200ms;
constexpr duration drain_attempt_time = 1s;
constexpr duration drain_poll_interval = 20ms;
// Longer than a lane waits for a commit's markers. After that it has begun a new term, and read the journal.
constexpr duration stuck_lane_patience = 6s;
// Without transactions nothing fences a lane. It stops once its instance has read the journal.
constexpr duration unfenced_lane_time = 1500ms;

task<result<kafka::by_partition<std::int64_t>>> ask_source_for_ends(workbench& bench,
                                                                    kafka::isolation level) {
    kafka::by_partition<std::int64_t> ends;
    std::vector<kafka::topic_partition> partitions;
    for (const scoped_topic& topic : bench.request().topics) {
        // The topic may have grown since the operation began.
        for (std::int32_t number = 0; bench.context.source.view().partition({topic.name, number}); ++number) {
            partitions.push_back({topic.name, number});
        }
    }
    for (const auto& [which, end] :
         co_await offsets_at(bench.context.source, partitions, kafka::latest_offset, level)) {
        if (!end) {
            co_return fail(
                end.error().within(fmt::format("{} on {}", which.text(), bench.context.source.alias())));
        }
        ends[which] = *end;
    }
    co_return ends;
}

std::int64_t position_of(const failover_context& context, const kafka::topic_partition& which) {
    const checkpoint::partition_record* record = context.offsets.record_of(which);
    const kafka::topic_view* topic = context.source.view().topic(which.topic);
    return record != nullptr && topic != nullptr && record->source_topic_id == topic->id
               ? record->position.value
               : -1;
}

// The end of such a topic still moves with each abort of a transactional producer that keeps trying.
bool takes_only_markers(const failover_context& context, const std::string& topic) {
    const checkpoint::topic_fence* fence = context.failover().fence_of(topic);
    return fence != nullptr && fence->kind == checkpoint::fence_kind::size &&
           fence->phase == checkpoint::fence_phase::up;
}

step_task explain_backlog(workbench& bench, kafka::by_partition<std::int64_t> ends) {
    CO_TRY_ASSIGN(const auto stable, co_await ask_source_for_ends(bench, kafka::isolation::read_committed));
    std::vector<std::string> open;
    std::vector<std::string> behind;
    std::int64_t offsets = 0;
    for (const auto& [which, end] : ends) {
        if (const std::int64_t position = position_of(bench.context, which); position < end) {
            (stable.contains(which) && stable.at(which) < end ? open : behind).push_back(which.text());
            offsets += end - std::max<std::int64_t>(position, 0);
        }
    }
    if (!open.empty()) {
        co_return waiting_for("transactions to end in {} on {}", a_few_of(open),
                              bench.context.source.alias());
    }
    co_return waiting_for("{} to be copied, of {}", counted(offsets, "offset"), a_few_of(behind));
}

task<result<>> fence_lane(failover_context& context, std::int32_t lane) {
    kafka::producer_session producer{context.target, transactional_id_of(context.flow, lane)};
    co_return co_await producer.begin_epoch();
}

// A lane reads the control log at the start of each term. So once its present term is ended, it has either
// seen that it must stop or cannot write.
task<result<>> fence_lanes(workbench& bench) {
    failover_context& context = bench.context;
    if (context.flow.delivery == delivery_mode::at_least_once) {
        co_await context.loop().sleep_for(unfenced_lane_time -
                                          std::min(bench.time_in_step(), unfenced_lane_time));
        co_return {};
    }
    std::vector<std::int32_t> lanes;
    std::vector<task<result<>>> attempts;
    for (std::int32_t lane = 0; lane < context.control()->lanes(); ++lane) {
        if (!bench.memory.fenced_lanes.contains(lane)) {
            lanes.push_back(lane);
            attempts.push_back(fence_lane(context, lane));
        }
    }
    result<> outcome;
    const auto outcomes = co_await when_all(context.loop(), std::move(attempts));
    for (std::size_t i = 0; i < lanes.size(); ++i) {
        const bool is_stuck =
            !outcomes[i] && kafka::code_of(outcomes[i].error()) == kafka::error_code::concurrent_transactions;
        if (outcomes[i] || (is_stuck && bench.is_forced() && bench.time_in_step() > stuck_lane_patience)) {
            bench.memory.fenced_lanes.insert(lanes[i]);
        } else {
            outcome = fail(
                outcomes[i].error().within(fmt::format("lane {} on {}", lanes[i], context.target.alias())));
        }
    }
    co_return outcome;
}

// Marks the rows whose copy is offline, or has a transaction of ferry's that lost its marker. The lanes end
// those, also in a topic that is stopped. Gives whether there is such a transaction.
task<bool> find_unsettled(failover_context& context, std::vector<partition_row>& rows) {
    kafka::by_partition<partition_row*> by_copy;
    std::vector<kafka::topic_partition> copies;
    for (partition_row& row : rows) {
        if (const checkpoint::partition_record* record = context.offsets.record_of(row.source)) {
            by_copy[record->target()] = &row;
            copies.push_back(record->target());
        }
    }
    bool has_leftover = false;
    for (const auto& [copy, producers] :
         co_await kafka::describe_producers(context.target, std::move(copies))) {
        const auto is_left_open = [&](const kafka::active_producer& producer) {
            return producer.open_since >= 0 && context.control()->producer_ids().contains(producer.id);
        };
        if (producers && std::ranges::any_of(*producers, is_left_open)) {
            by_copy.at(copy)->halted = "open_transaction";
            has_leftover = true;
        } else if (!producers && !kafka::is_withheld(producers.error())) {
            by_copy.at(copy)->halted = name_of(cause::target_offline);
        }
    }
    co_return has_leftover;
}

step_task confirm_nothing_is_left(workbench& bench, std::vector<partition_row> rows) {
    scoped_topics topics = bench.request().topics;
    std::erase_if(topics, [](const scoped_topic& topic) { return topic.local.empty(); });
    CO_TRY_ASSIGN(const auto beyond, co_await bench.survey.count(topics, bench.context.loop().now() + 5s));
    if (!beyond) {
        co_return waiting_for("the last look at {}", bench.context.source.alias());
    }
    checkpoint::partition_rows all;
    for (partition_row& row : rows) {
        row.caught_up = bench.context.loop().wall_now();
        all[row.source] = row;
    }
    for (const partition_row& found : beyond->rows) {
        if (found.stranded < 0) {
            co_return waiting_for("{} on {}: {}", found.source.text(), bench.context.source.alias(),
                                  found.halted);
        }
        if (found.stranded > 0) {
            co_return refusal(fmt::format(
                "{} was written on {} after it had been drained. Stop its producers, and try again.",
                found.source.text(), bench.context.source.alias()));
        }
        all.at(found.source).source_end = found.source_end;
        all.at(found.source).stranded = 0;
    }
    checkpoint::report_part report;
    std::ranges::transform(all, std::back_inserter(report.partitions),
                           [](const auto& entry) { return entry.second; });
    co_return done("Every record is copied.", std::move(report));
}

}  // namespace

step_task fence_step(workbench& bench) {
    CO_TRY(co_await bench.context.look_at_source());
    CO_TRY_ASSIGN(const auto unfenced, co_await bench.fences.raise(bench.subject, bench.request().topics));
    if (!unfenced.empty() && !bench.request().producers_stopped) {
        co_return refusal(
            fmt::format("{} cannot be fenced ({}).", unfenced.begin()->first, unfenced.begin()->second));
    }
    co_return done(bench.fences.summary(bench.request().topics));
}

step_task drain_step(workbench& bench) {
    if (is_planted(bug::skip_drain)) {
        co_return done();
    }
    failover_context& context = bench.context;
    CO_TRY(co_await context.look_at_source());
    CO_TRY(co_await bench.fences.keep(names_of(bench.request().topics)));
    CO_TRY(co_await context.look_at_target());
    const bool has_fence_settled = bench.time_in_step() >= stillness;
    CO_TRY_ASSIGN(const auto ends, co_await ask_source_for_ends(bench, kafka::isolation::read_uncommitted));
    const instant began = context.loop().now();
    const auto is_reached = [&](const auto& end) { return position_of(context, end.first) >= end.second; };
    while (!std::ranges::all_of(ends, is_reached)) {
        if (context.loop().now() >= began + drain_attempt_time) {
            co_return co_await explain_backlog(bench, ends);
        }
        co_await context.loop().sleep_for(drain_poll_interval);
        CO_TRY(co_await context.offsets.follow_lanes());
    }

    co_await context.loop().sleep_for(stillness - std::min(context.loop().now() - began, stillness));
    CO_TRY_ASSIGN(const auto later, co_await ask_source_for_ends(bench, kafka::isolation::read_uncommitted));
    std::vector<std::string> moving;
    for (const auto& [which, end] : later) {
        if (has_fence_settled && takes_only_markers(context, which.topic)) {
            continue;
        }
        // Where a flow writes too, only the last look at the records themselves can tell.
        if ((!ends.contains(which) || ends.at(which) != end) && context.writer_of(which.topic) == nullptr) {
            moving.push_back(which.text());
        }
    }
    if (!moving.empty()) {
        co_return waiting_for("writes to {} on {} to stop. A fence by ACL does not stop super users",
                              a_few_of(moving), context.source.alias());
    }
    co_return done();
}

step_task await_groups_step(workbench& bench) {
    failover_context& context = bench.context;
    CO_TRY(co_await context.look_at_source());
    CO_TRY(co_await bench.fences.keep(names_of(bench.request().topics)));
    CO_TRY_ASSIGN(group_census census, co_await take_census(context.source, context.flow, false));
    census = readers_of(std::move(census), topics_with_offsets(context, bench.request().topics));
    std::erase_if(census, [](const auto& entry) { return !entry.second.listed.has_members; });
    if (!census.empty()) {
        co_return waiting_for("you to stop these groups on {}: {}", context.source.alias(),
                              a_few_of(names_in(census)));
    }
    if (const auto newcomers = outside_scope(context, *bench.subject); !newcomers.empty()) {
        co_return refusal(
            fmt::format("{} has been created or grown on {} since the failover began. Try again.",
                        a_few_of(newcomers), context.source.alias()));
    }
    // Their last transactions may have ended since the drain.
    co_return co_await drain_step(bench);
}

step_task stop_lanes_step(workbench& bench) {
    failover_context& context = bench.context;
    CO_TRY(co_await context.target.refresh({context.flow.journal_topic}));
    CO_TRY(co_await fence_lanes(bench));
    CO_TRY(co_await context.look_at_target(1s));
    if (bench.request().kind == operation_kind::rescue) {
        co_return done();
    }
    std::vector<partition_row> rows = describe_partitions(context, bench.request().topics, {});
    const bool has_leftover = co_await find_unsettled(context, rows);
    std::vector<std::string> unsettled;
    for (partition_row& row : rows) {
        if (!row.halted.empty()) {
            unsettled.push_back(fmt::format("{} ({})", row.source.text(), row.halted));
        }
        // What the check saw of the source is newer than the journal's notes.
        if (const auto seen = bench.subject->partitions.find(row.source);
            seen != bench.subject->partitions.end()) {
            row.source_end =
                std::max(seen->second.source_end, seen->second.source_end < 0 ? -1 : row.position);
            row.caught_up = std::max(row.caught_up, seen->second.caught_up);
            row.halted = row.halted.empty() && bench.is_forced() ? seen->second.halted : row.halted;
        }
    }
    if (!unsettled.empty() &&
        (!bench.is_forced() || (has_leftover && bench.time_in_step() < stuck_lane_patience))) {
        co_return waiting_for("the copies of {}", a_few_of(unsettled));
    }
    if (!bench.is_forced() && !is_planted(bug::skip_drain)) {
        co_return co_await confirm_nothing_is_left(bench, std::move(rows));
    }
    checkpoint::report_part report{.partitions = std::move(rows)};
    if (!unsettled.empty()) {
        report.findings.push_back({severity::warning, "halted",
                                   fmt::format("These fail over as they are: {}.", a_few_of(unsettled))});
    }
    co_return done("", std::move(report));
}

}  // namespace ferry::replicator
