#include "replicator/lane/lane.hpp"

#include <set>

#include "base/async/combinators.hpp"
#include "base/log.hpp"
#include "checkpoint/trimming.hpp"
#include "replicator/lane/history/inspector.hpp"
#include "replicator/lane/history/takeover_scout.hpp"
#include "replicator/lane/source/fetcher.hpp"
#include "replicator/lane/source/surveyor.hpp"
#include "replicator/lane/target/committer.hpp"
#include "replicator/lane/target/recovery.hpp"
#include "replicator/lane/target/succession.hpp"
#include "replicator/status/pacing.hpp"

namespace ferry::replicator {
namespace {

constexpr pacing target_watch_pace{2s, 500, 30s};
constexpr duration first_trim_delay = 3s;
constexpr duration trim_interval = 5min;
// A term that lasts this long has worked, and the pauses between terms start small again.
constexpr duration sound_term = 5s;

}  // namespace

lane::lane(environment& env, flow_settings flow, std::int32_t index, std::shared_ptr<const lane_plan> plan)
    : context_{env, std::move(flow), index, std::move(plan)},
      selector_{context_.flow},
      priorities_{compile_patterns(context_.flow.priority_topics)},
      told_{env.loop} {
    apply_plan();
}

task<> lane::run() {
    event_loop& loop = context_.loop();
    task_group lasting{loop};
    lasting.spawn(survey_source(context_));
    lasting.spawn(watch_target());
    lasting.spawn(keep_journal_trimmed());

    backoff pauses{10ms, 2s};
    while (!context_.stopping) {
        const instant began = loop.now();
        const result<> outcome = co_await run_term();
        forget_term();
        if (outcome || (context_.stopping && !has_read_journal_)) {
            break;
        }
        const instant ended = loop.now();
        if (!co_await was_fenced_by_failover()) {
            report_failure(outcome.error());
        }
        if (ended - began >= sound_term) {
            pauses.reset();
        }
        const instant next_term = ended + pauses.next(context_.env.random);
        while (!context_.stopping && co_await told_.wait_until(next_term)) {
        }
        // A new epoch would fence the rightful owner in turn, if there is one.
        while (!context_.stopping && kafka::is_fenced(outcome.error()) && owned_as_of_ <= ended) {
            co_await told_.wait();
        }
    }
}

task<result<>> lane::run_term() {
    CO_TRY(co_await recover(context_));
    committer commits{context_, !has_read_journal_};
    CO_TRY(co_await follow_layout(context_, commits));
    const bool is_first = !std::exchange(has_read_journal_, true);
    take_up_journal();
    if (is_first) {
        context_.problem.reset();
    }

    inspector inspecting{context_};
    takeover_scout scouting{context_};
    fetcher fetching{context_};
    task_group beside{context_.loop()};
    beside.spawn(inspecting.run());
    beside.spawn(inspecting.watch_for_leftovers());
    beside.spawn(fetching.run());
    if (context_.flow.takes_over()) {
        beside.spawn(scouting.run());
    }
    committing_ = true;
    co_return co_await commits.run();
}

void lane::forget_term() {
    committing_ = false;
    context_.ready.clear();
    context_.changing.clear();
    for (auto& [name, partition] : context_.partitions) {
        partition.term = {};
        partition.pipe.begin_epoch();
    }
}

void lane::take_up_journal() {
    for (const checkpoint::partition_record& record : context_.state().partitions()) {
        if (record.released || !selector_.select(record.source.topic).selected) {
            continue;
        }
        lane_partition& partition = partition_named(record.source);
        if (partition.unconfirmed && partition.unconfirmed->progress.position == record.position) {
            context_.confirm_haul(partition);
        }
        partition.unconfirmed.reset();
        partition.lag.follow(record);
    }
    std::erase_if(context_.unrecorded, [this](const incident& event) {
        return std::ranges::count(context_.state().incidents(), event) > 0;
    });
    apply_plan();
}

// That is no trouble. The next term goes on with the topics that the failover does not take.
task<bool> lane::was_fenced_by_failover() {
    const std::int32_t known = context_.control_log.state()->failover().stops();
    if (!has_read_journal_ || context_.stopping) {
        co_return false;
    }
    event_loop& loop = context_.loop();
    co_await with_deadline(loop, loop.now() + 1s, context_.control_log.catch_up());
    const checkpoint::failover_state& failover = context_.control_log.state()->failover();
    const checkpoint::shared_operation active = failover.active();
    co_return failover.stops() != known ||
        (active && active->current_step() == checkpoint::step_kind::stop_lanes);
}

void lane::report_failure(const error& why) {
    context_.meters().count_error(cluster_role::target, why);
    std::string problem = why.within(context_.flow.target.alias).message;
    if (why.kind == error_kind::unsupported && context_.producer.transactional_id()) {
        problem += ". If this cluster has no transactions, set `delivery: at-least-once`";
    }
    if (context_.problem != problem) {
        log::warning("{}: lane {} will start again from its journal: {}", context_.flow.name, context_.index,
                     problem);
    }
    context_.problem = problem;
}

lane_partition& lane::partition_named(const kafka::topic_partition& source) {
    const auto [place, is_new] = context_.partitions.try_emplace(source);
    if (is_new) {
        place->second.source = source;
        place->second.has_priority = first_match(priorities_, source.topic) != nullptr;
        place->second.target = {selector_.target_name(source.topic), source.partition};
        if (topic_editor* editor = context_.schemas.editor_for(source.topic);
            editor != nullptr || context_.flow.dead_letters.takes_too_large) {
            place->second.pipe.treat_with(
                std::make_unique<treatment>(context_.flow, editor, context_.peeking, source.partition));
        }
    }
    return place->second;
}

void lane::follow(std::shared_ptr<const lane_plan> plan) {
    // The partitions point into the old plan until they are given the new one.
    const auto old_plan = std::exchange(context_.plan, std::move(plan));
    apply_plan();
}

void lane::apply_plan() {
    const lane_plan& plan = *context_.plan;
    for (const auto& [name, topic] : plan.topics) {
        for (std::int32_t number = 0; number < topic.partitions; ++number) {
            if (context_.layout.lane_of({name, number}) == context_.index) {
                partition_named({name, number});
            }
        }
    }
    for (auto& [name, partition] : context_.partitions) {
        const ready_topic* topic = plan.topic_of(name.topic, name.partition);
        const checkpoint::control_state& newest = context_.newest_control();
        const bool paused = plan.control->paused(name.topic) || plan.left_out.contains(name.topic) ||
                            newest.flow_retired() || newest.retired_topics().contains(name.topic) ||
                            newest.held_back(name.topic);
        if (paused || (topic != nullptr && topic->halt_reason)) {
            context_.doubt_target(partition);
        }
        // What held the partition back may be what has changed.
        if (paused != partition.paused ||
            (topic != nullptr && (!partition.topic || *topic != *partition.topic))) {
            partition.inspect_at = {};
        }
        partition.topic = topic;
        partition.paused = paused;
        const checkpoint::topic_standing& stands = plan.control->failover().standing(name.topic);
        partition.refill_end = {stands.refills ? stands.start_of(name.partition) : 0};
    }
    context_.inspection_wanted.notify_all();
}

void lane::confirm_ownership(instant as_of) {
    owned_as_of_ = as_of;
    told_.notify_all();
}

void lane::stop() {
    context_.stopping = true;
    context_.work_arrived.notify_all();
    told_.notify_all();
}

// An idle partition learns of nothing through writes, and a lane that cannot begin a term inspects nothing.
task<> lane::watch_target() {
    while (true) {
        co_await context_.loop().sleep_for(target_watch_pace.among(context_.partitions.size()));
        std::set<std::string> topics{context_.flow.journal_topic};
        for (const auto& [name, partition] : context_.partitions) {
            topics.insert(partition.target.topic);
        }
        if (!co_await context_.target.refresh({topics.begin(), topics.end()})) {
            continue;
        }
        for (auto& [name, partition] : context_.partitions) {
            const result<> writable = check_writable(context_, partition);
            const bool moved = route::to(context_.target.view(), partition.target) != partition.term.target;
            if (partition.term.verified && (moved || !writable)) {
                context_.doubt_target(partition);
            }
            if (!writable && partition.topic != nullptr && (!committing_ || partition.term.in_transaction)) {
                context_.target_failed(partition, writable.error());
            }
        }
    }
}

task<> lane::keep_journal_trimmed() {
    co_await context_.loop().sleep_for(first_trim_delay);
    while (true) {
        if (!committing_) {
            co_await context_.loop().sleep_for(first_trim_delay);
            continue;
        }
        const result<> trimmed = co_await checkpoint::trim_journal(context_.journal, context_.state(),
                                                                   context_.chain.snapshot_in_use());
        if (!trimmed && kafka::is_withheld(trimmed.error())) {
            context_.notice_withheld(
                context_.target, trimmed.error(),
                "The journal is not trimmed, and grows. That takes the DeleteRecords API, "
                "and Delete on the journal's topic.");
        }
        co_await context_.loop().sleep_for(trim_interval);
    }
}

lane_report lane::report() const {
    return report_on(context_, has_read_journal_);
}

}  // namespace ferry::replicator
