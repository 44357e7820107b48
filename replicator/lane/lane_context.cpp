#include "replicator/lane/lane_context.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "checkpoint/control_log.hpp"
#include "replicator/config/names.hpp"
#include "replicator/subjects/subject_keeper.hpp"

namespace ferry::replicator {
namespace {

constexpr duration election_patience = 3s;

std::optional<std::string> producer_name(const flow_settings& flow, std::int32_t lane) {
    if (flow.delivery == delivery_mode::at_least_once) {
        return std::nullopt;
    }
    return transactional_id_of(flow, lane);
}

bool is_about_content(cause why) {
    return why == cause::unreadable || why == cause::schema_clash || why == cause::schema_missing;
}

// A halt at a record is rechecked by fetching that record again, however large it is.
bool is_cheap_to_recheck(cause why) {
    return why != cause::record_refused && why != cause::source_corrupt && why != cause::too_large &&
           !is_about_content(why);
}

}  // namespace

std::optional<kafka::active_producer> open_transaction_of(
    std::int64_t producer_id, const std::vector<kafka::active_producer>& producers) {
    const auto own = std::ranges::find(producers, producer_id, &kafka::active_producer::id);
    return own != producers.end() && own->open_since >= 0 ? std::optional{*own} : std::nullopt;
}

lane_context::lane_context(environment& environment, flow_settings settings, std::int32_t lane_index,
                           std::shared_ptr<const lane_plan> first_plan)
    : env{environment},
      flow{std::move(settings)},
      index{lane_index},
      plan{std::move(first_plan)},
      layout{plan->control->layout()},
      budget{env.loop, plan->memory,
             flow.memory_bytes / plan->control->lanes() / (flow.priority_topics.empty() ? 1 : 2)},
      priority_budget{env.loop, plan->memory, budget.share()},
      source{env, flow.source},
      target{env, flow.target},
      origins{source, flow},
      producer{target, producer_name(flow, index)},
      control_log{target, flow.journal_topic},
      journal{target, {flow.journal_topic, checkpoint::journal_partition_of(index)}},
      schemas{env, flow,
              [this](const std::string& topic) { return is_written_on_target(*plan, flow, topic); }},
      work_arrived{env.loop},
      routes_changed{env.loop},
      inspection_wanted{env.loop} {}

bool lane_context::awaits_takeover(const lane_partition& partition) const {
    return flow.takes_over() && !partition.takeover && record_of(partition) == nullptr &&
           plan->control->failover().standing(partition.source.topic).starts.empty();
}

void lane_context::mark_ready(lane_partition& partition) {
    if (!std::exchange(partition.term.listed_ready, true)) {
        ready.push_back(&partition);
    }
    work_arrived.notify_all();
}

void lane_context::propose(lane_partition& partition, verdict change) {
    partition.term.change = std::move(change);
    changing.push_back(&partition);
    work_arrived.notify_all();
}

void lane_context::doubt_source(lane_partition& partition) {
    partition.term.verified = false;
    partition.lag.end_trust();
    partition.inspect_at = std::max(partition.inspect_at, loop().now() + partition.pauses.next(env.random));
    inspection_wanted.notify_all();
}

void lane_context::doubt_target(lane_partition& partition) {
    doubt_source(partition);
    if (!partition.pipe.queue().empty()) {
        partition.term.drop_unsent = true;
        mark_ready(partition);
    }
}

bool lane_context::halt_partition(lane_partition& partition, cause why, std::string explanation) {
    doubt_source(partition);
    if (!is_cheap_to_recheck(why)) {
        partition.inspect_at = loop().now() + partition.pauses_when_halted.next(env.random);
    }
    const bool is_new = !partition.halted || partition.halted->shown.why != why;
    if (is_new) {
        log::warning("{} {}: {}", flow.name, partition.source.text(), explanation);
    }
    const wall_time since = is_new ? loop().wall_now() : partition.halted->shown.since;
    partition.halted = {{why, std::move(explanation), since}, partition.pipe.queue().position()};
    return is_new;
}

void lane_context::halt_at_record(lane_partition& partition, cause why, source_offset offset,
                                  std::string explanation) {
    const bool is_new = halt_partition(partition, why, explanation);
    partition.halted->position = offset;
    const auto is_same = [&](const incident& earlier) {
        return earlier.why == why && earlier.topic == partition.source.topic &&
               earlier.partition == partition.source.partition && earlier.first_offset == offset.value;
    };
    if (is_new && std::ranges::none_of(state().incidents(), is_same) &&
        std::ranges::none_of(unrecorded, is_same)) {
        unrecorded.push_back({why, partition.source.topic, partition.source.partition, loop().wall_now(),
                              offset.value, offset.value + 1, 0, std::move(explanation)});
        work_arrived.notify_all();
    }
}

void lane_context::halt_at_damage(lane_partition& partition, source_offset offset, const error& why) {
    if (why.kind == error_kind::too_large) {
        return halt_at_record(
            partition, cause::too_large, offset,
            fmt::format("The batch at offset {} on {} is too large: {}. This partition is halted. Raise the "
                        "flow's `memory`, of which a batch may take all, and half when it is decompressed.",
                        offset.value, flow.source.alias, why.message));
    }
    halt_at_record(
        partition, cause::source_corrupt, offset,
        fmt::format("The batch at offset {} on {} cannot be read: {}. This partition is halted, and "
                    "is tried again. Move its leadership to a sound replica, or delete the records up "
                    "to that batch's end.",
                    offset.value, flow.source.alias, why.message));
}

void lane_context::meet_obstacle(lane_partition& partition, const error& why) {
    const treatment* treating = partition.pipe.treating();
    const std::optional<treatment::obstacle> obstacle =
        treating != nullptr ? treating->stopped_by() : std::nullopt;
    if (obstacle && !obstacle->unreadable) {
        partition.term.awaits_schemas = true;
        return awaiting_schemas_.spawn(await_schemas(partition));
    }
    doubt_target(partition);
    if (!obstacle) {
        return halt_at_damage(partition, partition.pipe.queue().cut_position(), why);
    }
    halt_at_record(
        partition, cause::unreadable, {obstacle->offset},
        fmt::format(
            "The record at offset {} on {} is not copied, since {}. This partition is halted. Correct the "
            "transform, or set `on_unreadable: dead-letter` to go on without such records.",
            obstacle->offset, flow.source.alias, why.message));
}

task<> lane_context::await_schemas(lane_partition& partition) {
    const result<> learned = co_await schemas.learn(*partition.pipe.treating()->editor());
    if (!std::exchange(partition.term.awaits_schemas, false)) {
        co_return;
    }
    mark_ready(partition);
    if (learned || !partition.term.verified) {
        co_return;
    }
    doubt_target(partition);
    const bool is_clash = learned.error().kind == error_kind::in_use;

    halt_partition(
        partition, is_clash ? cause::schema_clash : cause::schema_missing,
        fmt::format("The next records of {} cannot be copied before their schema: {}. This partition is "
                    "halted, and is tried again.{}",
                    partition.source.topic, learned.error().message,
                    is_clash
                        ? " Set `ids: rewrite` in the flow's `schemas`, or purge that schema on the target."
                        : ""));
}

// Only a write shows this on a target that does not tell its topics' settings.
void lane_context::halt_for_append_time(lane_partition& partition) {
    halt_at_record(
        partition, cause::record_refused, partition.pipe.queue().position(),
        fmt::format("{} on {} replaces the timestamps of its records. This partition is halted. Set "
                    "message.timestamp.type=CreateTime on that topic; copying then goes on by itself.",
                    partition.target.topic, flow.target.alias));
}

bool lane_context::out_of_patience(lane_partition& partition) const {
    partition.failing_since = partition.failing_since.value_or(loop().now());
    return loop().now() - *partition.failing_since >= election_patience;
}

void lane_context::source_failed(lane_partition& partition, const error& why) {
    meters().count_error(cluster_role::source, why);
    if (kafka::code_of(why) == kafka::error_code::topic_authorization_failed) {
        halt_partition(partition, cause::source_denied,
                       fmt::format("{} does not let ferry read this topic. Grant it Read and Describe on {}; "
                                   "copying then goes on by itself.",
                                   flow.source.alias, partition.source.topic));
    } else if (out_of_patience(partition)) {
        halt_partition(partition, cause::source_offline,
                       fmt::format("The partition cannot be read on {}: {}. Copying goes on once its leader "
                                   "answers.",
                                   flow.source.alias, why.message));
    } else {
        doubt_source(partition);
    }
}

void lane_context::target_failed(lane_partition& partition, const error& why) {
    meters().count_error(cluster_role::target, why);
    doubt_target(partition);
    if (kafka::code_of(why) == kafka::error_code::topic_authorization_failed) {
        halt_partition(
            partition, cause::target_denied,
            fmt::format("{} does not let ferry write {}. Grant it Write and Describe on that topic; "
                        "copying then goes on by itself.",
                        flow.target.alias, partition.target.topic));
    } else if (out_of_patience(partition)) {
        halt_partition(partition,
                       why.kind == error_kind::not_found ? cause::target_topic : cause::target_offline,
                       fmt::format("{} cannot be written on {}: {}. Copying goes on once it can.",
                                   partition.target.text(), flow.target.alias, why.message));
    }
}

void lane_context::clear_halt(lane_partition& partition) const {
    if (partition.halted) {
        log::info("{} {}: no longer halted ({})", flow.name, partition.source.text(),
                  name_of(partition.halted->shown.why));
        partition.halted.reset();
        partition.pauses_when_halted.reset();
    }
}

void lane_context::notice_withheld(const kafka::cluster& cluster, const error& why,
                                   std::string_view consequence) {
    const auto [notice, is_new] =
        notices.insert(fmt::format("{}: {}. {}", cluster.alias(), why.message, consequence));
    if (is_new) {
        log::warning("{}: {}", flow.name, *notice);
    }
}

void lane_context::confirm_haul(lane_partition& partition) const {
    const haul committed = *std::exchange(partition.unconfirmed, std::nullopt);
    const std::int64_t now = to_millis(loop().wall_now());
    partition.lag.advance(committed.progress.position);
    partition.filtered_records += committed.filtered_records;
    partition.dead_letters += committed.dead_letters;
    // No write shows that such a halt is over, if the records behind it are all left out.
    if (partition.halted && is_about_content(partition.halted->shown.why) &&
        committed.progress.position > partition.halted->position) {
        clear_halt(partition);
    }
    const instant moment = loop().now();
    latency_histogram latency;
    for (const written_batch& batch : committed.batches) {
        partition.copied_records += batch.records;
        partition.copied_bytes += batch.bytes;
        partition.reencoded_records += batch.reencoded ? batch.records : 0;
        const auto millis = static_cast<double>(
            batch.max_timestamp < 0 ? 0 : std::max<std::int64_t>(now - batch.max_timestamp, 0));
        if (batch.max_timestamp >= 0) {
            latency.observe(millis / 1000, batch.records);
        }
        partition.latency.add(moment, millis, batch.records);
        partition.bytes.add(moment, 0, batch.bytes);
    }
    if (!committed.batches.empty()) {
        meters().count_latency(latency);
        partition.lag.observe_timestamp(committed.batches.back().max_timestamp);
    }
}

}  // namespace ferry::replicator
