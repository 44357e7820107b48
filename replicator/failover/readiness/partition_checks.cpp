#include <algorithm>

#include "base/text/quantities.hpp"
#include "kafka/client/log_access.hpp"
#include "replicator/failover/readiness/assessment.hpp"

namespace ferry::replicator {
namespace {

void check_halts(assessment& check) {
    const std::string& flow = check.context.flow.name;
    std::map<std::string, std::vector<std::string>> halted;
    std::vector<std::string> open_transactions;
    for (const partition_status& partition : check.status.partitions) {
        const std::string name = kafka::topic_partition{partition.topic, partition.partition}.text();
        if (check.draft.topic(partition.topic) != nullptr && partition.blocked_records > 0) {
            open_transactions.push_back(
                partition.blocking_producer_id
                    ? fmt::format("{} (producer {})", name, *partition.blocking_producer_id)
                    : name);
        }
    }
    for (const auto& [which, row] : check.draft.partitions) {
        if (!row.halted.empty()) {
            halted[row.halted].push_back(which.text());
        }
    }
    for (const auto& [why, names] : halted) {
        check.note(check.unless_forced(), "halted",
                   fmt::format("Halted for {}: {}. {}", why, a_few_of(names),
                               check.is_forced() ? "They fail over as far as they are copied."
                                                 : fmt::format("`ferry status {}` says what to do.", flow)));
    }
    if (!open_transactions.empty() && !check.is_forced()) {
        check.note(severity::note, "open_transactions",
                   fmt::format("Transactions are open in {}. The failover waits for them to end.",
                               a_few_of(open_transactions)));
    }
    for (const blocked_topic& topic : check.status.blocked_topics) {
        if (check.draft.request.is_whole || check.draft.topic(topic.topic) != nullptr) {
            check.note(check.unless_forced(), "not_copied",
                       fmt::format("{} is not copied: {}", topic.topic, topic.explanation));
        }
    }
    std::vector<std::string> paused = names_of(check.draft.request.topics);
    std::erase_if(paused, [&](const std::string& topic) {
        return !check.context.control()->paused(topic) && !check.context.failover().standing(topic).is_held;
    });
    if (!paused.empty()) {
        check.note(check.unless_forced(), "paused",
                   fmt::format("Not being copied now: {}. See `ferry status {}`, and resume what is paused.",
                               a_few_of(paused), flow));
    }
}

void check_lag(assessment& check) {
    const failover_context& context = check.context;
    const std::optional<duration> window = loss_window(check.draft.partitions, context.loop().wall_now());
    const std::string age = window ? fmt::format("{:.1f} s", to_seconds(*window)) : "";
    std::int64_t behind = 0;
    for (const auto& [which, row] : check.draft.partitions) {
        behind += std::max<std::int64_t>(row.source_end - std::max<std::int64_t>(row.position, 0), 0);
    }
    if (!check.is_forced()) {
        const bool is_too_far = window > check.order.timeout;
        check.note(is_too_far ? severity::warning : severity::note, "lag",
                   fmt::format("The copy is {} behind{}, which a disaster now would cost. {}",
                               counted(behind, "offset"), window ? " and " + age + " old" : "",
                               is_too_far ? "It may not catch up within --timeout."
                                          : "A planned failover loses nothing."));
        return;
    }
    const bool is_too_much = check.order.max_loss && (!window || *window > *check.order.max_loss);
    check.note(
        is_too_much ? severity::blocker : severity::note, "loss",
        fmt::format("{}{} They stay on {}, and can be rescued if it comes back.{}",
                    window ? fmt::format("Records that {} took in the last {} may be missing.",
                                         context.source.alias(), age)
                           : "Some partitions have never caught up, so any of their records may be missing.",
                    behind > 0 ? fmt::format(" Seen and not copied: {}.", counted(behind, "offset")) : "",
                    context.source.alias(),
                    is_too_much ? fmt::format(" That is more than --max-loss {}.",
                                              duration_text(*check.order.max_loss))
                                : ""));
    check.note(severity::note, "split_transactions",
               "A source transaction that spans partitions may be copied in part, and a changelog may be "
               "ahead of its input.");
}

}  // namespace

std::vector<partition_row> describe_partitions(const failover_context& context, const scoped_topics& topics,
                                               const flow_status& status) {
    kafka::by_partition<const partition_status*> live;
    for (const partition_status& partition : status.partitions) {
        live[{partition.topic, partition.partition}] = &partition;
    }
    std::vector<partition_row> rows;
    for (const kafka::topic_partition& which : partitions_of(topics)) {
        partition_row& row = rows.emplace_back(partition_row{.source = which});
        if (const checkpoint::partition_record* record = context.offsets.record_of(which)) {
            row.source_topic_id = record->source_topic_id;
            row.position = record->position.value;
            row.target_end = record->target_end.value;
            row.caught_up = record->caught_up;
            row.halted = record->held ? name_of(record->held->why) : "";
        }
        // The journal's times are up to ten seconds old.
        if (const partition_status* partition = live[which]) {
            row.source_end = partition->source_end.value_or(-1);
            row.halted = partition->halted ? name_of(partition->halted->why) : row.halted;
            if (partition->lag_seconds && row.caught_up) {
                const std::chrono::duration<double> lag{*partition->lag_seconds};
                row.caught_up =
                    std::max(*row.caught_up,
                             context.loop().wall_now() - std::chrono::ceil<std::chrono::milliseconds>(lag));
            }
        }
    }
    return rows;
}

std::optional<duration> loss_window(const checkpoint::partition_rows& rows, wall_time now) {
    wall_time oldest = now;
    for (const auto& [which, row] : rows) {
        if (!row.caught_up) {
            return std::nullopt;
        }
        oldest = std::min(oldest, *row.caught_up);
    }
    return rows.empty() ? std::nullopt : std::optional<duration>{now - oldest};
}

void check_partitions(assessment& check) {
    check.draft.add(
        {.partitions = describe_partitions(check.context, check.draft.request.topics, check.status)});
    check_halts(check);
    check_lag(check);
}

task<result<std::optional<std::string>>> find_target_writes(failover_context& context, scoped_topics topics) {
    kafka::cluster& target = context.target;
    CO_TRY(co_await target.refresh_all());
    const shared_control control = context.control();

    for (const scoped_topic& topic : topics) {
        const shared_operation by =
            control->failover().find(control->failover().standing(topic.name).promoted_by);
        std::vector<kafka::topic_partition> partitions;
        while (by && target.view().partition({topic.local, static_cast<std::int32_t>(partitions.size())}) !=
                         nullptr) {
            partitions.push_back({topic.local, static_cast<std::int32_t>(partitions.size())});
        }
        constexpr auto level = kafka::isolation::read_uncommitted;
        for (const auto& [which, end] :
             co_await offsets_at(target, partitions, kafka::latest_offset, level)) {
            CO_TRY(end);
            const auto row = by->partitions.find({topic.name, which.partition});
            // Whatever has become of a write, or will, its application has come to the target.
            for (std::int64_t next =
                     row == by->partitions.end() ? 0 : std::max<std::int64_t>(row->second.local_end, 0);
                 next < *end;) {
                CO_TRY_ASSIGN(const auto page,
                              co_await kafka::read_page(target, which, next, {.level = level}));
                const auto foreign = std::ranges::find_if(page.batches, [&](const kafka::batch_view& batch) {
                    return !control->producer_ids().contains(batch.producer.id);
                });
                if (foreign != page.batches.end()) {
                    co_return fmt::format(
                        "An application has written {} on {}, at offset {}. Run `ferry failback {}` "
                        "instead, which keeps its records.",
                        which.text(), target.alias(), foreign->base_offset, context.flow.name);
                }
                next = page.next_offset > next ? page.next_offset : *end;
            }
        }
    }
    co_return std::nullopt;
}

}  // namespace ferry::replicator
