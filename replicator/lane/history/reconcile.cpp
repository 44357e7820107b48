#include "replicator/lane/history/reconcile.hpp"

#include <algorithm>

#include "base/planted_bugs.hpp"

namespace ferry::replicator {
namespace {

using checkpoint::cause;
using checkpoint::incident;
using checkpoint::partition_record;

// A cluster without topic ids gives no evidence either way, and neither does the upgrade that brings them.
bool is_another_topic(const kafka::uuid& known, const kafka::uuid& seen) {
    return known.known() && seen.known() && known != seen;
}

// The first offset at which the source's log may differ from what was read, if that is behind the position.
std::optional<checkpoint::source_offset> find_fork(const partition_record& record,
                                                   const source_facts& source) {
    if (record.source_epochs.empty() || source.last_epoch_end.end_offset < 0) {
        if (record.position <= source.high_watermark) {
            return std::nullopt;
        }
        // Without epochs nothing says where the logs part, and only the log's start skips no record.
        return record.target_end.value == 0 ? source.high_watermark : source.log_start;
    }
    checkpoint::source_offset fork{source.last_epoch_end.end_offset};
    // The leader may never have had the last epochs that were read. The logs then part where those began.
    const auto lost_epoch = std::ranges::upper_bound(record.source_epochs, source.last_epoch_end.epoch, {},
                                                     &checkpoint::epoch_start::epoch);
    if (source.last_epoch_end.epoch >= 0 && lost_epoch != record.source_epochs.end()) {
        fork = std::min(fork, lost_epoch->offset);
    }
    return fork < record.position ? std::optional{fork} : std::nullopt;
}

void begin_history(partition_record& record, checkpoint::source_offset position) {
    ++record.history;
    record.position = position;
    record.source_epochs.clear();
    record.rewinds.clear();
    record.source_end = {};
    if (record.taken_over) {
        record.taken_over->source = {};
    }
}

// Applies one finding after another to a record, and words what was done about each.
class ruling {
public:
    ruling(partition_record record, const circumstances& around)
        : around_{around}, resumed_{record.held.has_value()}, made_{std::move(record)} {
        made_.record.held.reset();
    }

    void check_source_identity(const source_facts& source);
    void check_target_identity(const source_facts& source, const target_facts& target);
    void check_target_cut(const target_facts& target);
    void check_fork(const source_facts& source);
    void check_retention(const source_facts& source);
    void refuse_foreign_records(const target_facts& target);
    void note_takeover(const target_facts& target);
    void note_doubt(const stopping_point& stop);
    void note_deletion(std::int64_t seen_uncopied);

    verdict take() { return std::move(made_); }

private:
    [[nodiscard]] const std::string& source_name() const { return around_.flow.source.alias; }
    [[nodiscard]] const std::string& target_name() const { return around_.flow.target.alias; }
    [[nodiscard]] std::string resume_command() const {
        return fmt::format("`ferry resume {} --topic {}`", around_.flow.name, made_.record.source.topic);
    }

    void report_gap(incident found, std::string_view advice);
    void report(incident found, bool holds);

    const circumstances& around_;
    bool resumed_;
    verdict made_;
};

void ruling::check_source_identity(const source_facts& source) {
    partition_record& record = made_.record;
    const bool has_ids = record.source_topic_id.known() && source.topic_id.known();
    const bool moved = record.source_cluster_id != source.cluster_id;
    const bool replaced =
        has_ids ? record.source_topic_id != source.topic_id : moved || record.source_deleted;
    const std::int64_t reached = record.position.value;
    const std::int64_t lost = record.source_deleted ? 0 : source.seen_uncopied;
    if (replaced) {
        begin_history(record, source.log_start);
    }
    // Another cluster was reported when it appeared, and is here only because the operator accepted it.
    if (replaced && !moved) {
        report_gap({.why = cause::source_recreated,
                    .first_offset = reached,
                    .end_offset = reached + lost,
                    .lost_records = lost,
                    .explanation = fmt::format(
                        "The topic was deleted and created again on {} (id {}, was {}). "
                        "Any records of the old one from offset {} on were not copied.",
                        source_name(), source.topic_id.text(), record.source_topic_id.text(), reached)},
                   "The new topic's records follow the old one's in the copy.");
    }
    record.source_cluster_id = source.cluster_id;
    record.source_topic_id = source.topic_id;
    record.source_deleted = false;
}

void ruling::check_target_identity(const source_facts& source, const target_facts& target) {
    partition_record& record = made_.record;
    if (record.target_topic != target.topic || is_another_topic(record.target_topic_id, target.topic_id)) {
        const std::int64_t reached = record.position.value;
        const std::string change = record.target_topic == target.topic
                                       ? fmt::format("was deleted and created again on {}{}", target_name(),
                                                     around_.reseeded ? ", by `ferry reseed`" : "")
                                       : fmt::format("was named {} before", record.target_topic);
        begin_history(record, source.log_start);
        record.target_end = {};
        note_takeover(target);
        record.caught_up.reset();
        report_gap({.why = cause::target_recreated,
                    .end_offset = reached,
                    .explanation = fmt::format("The copy, {}, {}. It lacks what was copied up to offset {}.",
                                               target.topic, change, reached)},
                   fmt::format("That is the oldest offset that {} still has.", source_name()));
    }
    record.target_topic = target.topic;
    record.target_topic_id = target.topic_id;
    record.target_epoch = target.leader_epoch;
}

void ruling::check_target_cut(const target_facts& target) {
    partition_record& record = made_.record;
    if (!target.cut) {
        return;
    }
    const std::int64_t reached = record.position.value;
    record.rewind_to(std::min(record.position, target.cut->first_lost), target.cut->at);
    record.caught_up.reset();
    report_gap(
        {.why = cause::target_truncated,
         .first_offset = record.position.value,
         .end_offset = reached,
         .explanation = fmt::format("{} lost the end of {} from its offset {} on, and with it the copies "
                                    "of offsets {}..{}.",
                                    target_name(), target.topic, target.cut->at.value, record.position.value,
                                    reached - 1)},
        fmt::format("Check unclean.leader.election.enable and min.insync.replicas on {}.", target_name()));
}

void ruling::check_fork(const source_facts& source) {
    const std::optional<checkpoint::source_offset> fork = find_fork(made_.record, source);
    if (!fork) {
        return;
    }
    const std::int64_t reached = made_.record.position.value;
    made_.record.rewind_to(*fork, made_.record.target_end);
    report_gap({.why = cause::source_truncated,
                .first_offset = fork->value,
                .end_offset = reached,
                .explanation = fmt::format("{} cut its log at offset {} after it had been read further. The "
                                           "records of offsets {}..{} now exist only in the copy.",
                                           source_name(), fork->value, fork->value, reached - 1)},
               fmt::format("Check unclean.leader.election.enable on {}.", source_name()));
}

void ruling::check_retention(const source_facts& source) {
    const checkpoint::source_offset first = made_.record.position;
    if (first >= source.log_start) {
        return;
    }
    made_.record.position = source.log_start;
    if (is_planted(bug::reset_in_silence)) {
        return;
    }
    report_gap(
        {.why = cause::retention,
         .first_offset = first.value,
         .end_offset = source.log_start.value,
         .lost_records = source.log_start - first,
         .explanation = fmt::format("Offsets {}..{} were deleted on {} before they were copied.", first.value,
                                    source.log_start.value - 1, source_name())},
        fmt::format("Raise retention.ms or retention.bytes on {} to prevent a repeat.", source_name()));
}

void ruling::refuse_foreign_records(const target_facts& target) {
    if (target.log_end <= target.log_start) {
        return;
    }
    report(
        {.why = cause::target_not_empty,
         .first_offset = target.log_start.value,
         .end_offset = target.log_end.value,
         .explanation = fmt::format(
             "{} on {} already holds offsets {}..{}, which this flow's journal knows nothing of, so copying "
             "from the start could double them. This partition is halted. Run {} to append to them. To take "
             "over from another mirror, set `start` for a new flow instead.",
             target.topic, target_name(), target.log_start.value, target.log_end.value - 1,
             resume_command())},
        true);
}

void ruling::note_takeover(const target_facts& target) {
    made_.record.taken_over.reset();
    if (target.log_end > target.log_start) {
        made_.record.taken_over = {made_.record.position, target.log_end};
    }
}

void ruling::note_doubt(const stopping_point& stop) {
    const bool holds = stop.is == stopping_point::kind::unknown;
    const std::string next_step =
        holds ? fmt::format(
                    "This partition is halted. Run {} to append all of it to the copy, or `ferry reseed` to "
                    "replace the copy.",
                    resume_command())
              : fmt::format("Copying goes on from offset {}, which skips nothing.", stop.next);
    report({.why = cause::takeover_uncertain,
            .first_offset = stop.next,
            .end_offset = stop.next,
            .explanation = fmt::format("{} {}", stop.doubt, next_step)},
           holds);
}

void ruling::note_deletion(std::int64_t seen_uncopied) {
    const std::int64_t reached = made_.record.position.value;
    made_.record.source_deleted = true;
    report({.why = cause::source_deleted,
            .first_offset = reached,
            .end_offset = reached + seen_uncopied,
            .lost_records = seen_uncopied,
            .explanation =
                fmt::format("The partition no longer exists on {}. Any records from offset {} on were "
                            "not copied. The copy stays on {}, unless follow_deleted_topics is set.",
                            source_name(), reached, target_name())},
           false);
}

void ruling::report_gap(incident found, std::string_view advice) {
    // Retention goes on while a partition is halted. The operator who resumes it accepts that too.
    const bool is_accepted = (resumed_ && found.why == cause::retention) ||
                             (around_.reseeded && found.why == cause::target_recreated);
    const bool holds = around_.flow.on_gap == gap_policy::halt && !is_accepted;
    const std::int64_t position = made_.record.position.value;
    found.explanation +=
        holds ? fmt::format(" This partition is halted (on_gap: halt). Run {} to go on from {}. ",
                            resume_command(), position)
              : fmt::format(" Copying goes on from offset {}. ", position);
    found.explanation += advice;
    report(std::move(found), holds);
}

void ruling::report(incident found, bool holds) {
    found.topic = made_.record.source.topic;
    found.partition = made_.record.source.partition;
    found.noticed = around_.now;
    if (holds && !made_.record.held) {
        made_.record.held = {found.why, found.explanation, around_.now, around_.control_end};
    }
    made_.incidents.push_back(std::move(found));
}

}  // namespace

bool must_write_first(const partition_record& known, const flow_settings& flow) {
    return known.target_end.value == 0 && !known.incident_counts.contains(cause::target_not_empty) &&
           flow.naming == topic_naming::prefix && std::holds_alternative<start_earliest>(flow.start);
}

verdict adopt(const kafka::topic_partition& which, std::optional<checkpoint::source_offset> start,
              const source_facts& source, const target_facts& target, const circumstances& around) {
    ruling first{{
                     .source = which,
                     .source_cluster_id = source.cluster_id,
                     .source_topic_id = source.topic_id,
                     .target_topic = target.topic,
                     .target_topic_id = target.topic_id,
                     .position = std::min(start.value_or(source.log_start), source.high_watermark),
                     .target_epoch = target.leader_epoch,
                 },
                 around};
    first.note_takeover(target);
    if (start) {
        first.check_retention(source);
    } else if (!target.holds_only_its_own) {
        first.refuse_foreign_records(target);
    }
    return first.take();
}

verdict take_over(const kafka::topic_partition& which, const stopping_point& stop, const source_facts& source,
                  const target_facts& target, const circumstances& around) {
    const checkpoint::source_offset next{stop.next};
    verdict first = adopt(which, next, source, target, around);
    // Also in a copy whose records have all expired: a reverse flow and the groups go by it.
    first.record.taken_over = {first.record.position, target.log_end,
                               stop.is != stopping_point::kind::unknown, stop.saved.has_value()};
    if (stop.doubt.empty()) {
        return first;
    }
    ruling doubted{first.record, around};
    doubted.note_doubt(stop);
    verdict second = doubted.take();
    first.record.held = first.record.held ? first.record.held : second.record.held;
    first.incidents.push_back(second.incidents.front());
    return first;
}

verdict reconcile(const partition_record& known, const source_facts& source, const target_facts& target,
                  const circumstances& around) {
    ruling next{known, around};
    next.check_source_identity(source);
    next.check_target_identity(source, target);
    next.check_fork(source);
    next.check_target_cut(target);
    next.check_retention(source);
    if (target.has_foreign_producer && must_write_first(known, around.flow)) {
        next.refuse_foreign_records(target);
    }
    return next.take();
}

verdict pass_over(const partition_record& known, const checkpoint::partition_row& row,
                  const std::string& source_cluster_id) {
    verdict moved{known};
    partition_record& record = moved.record;
    if (record.position.value != row.position) {
        return moved;
    }
    if (record.source_topic_id != row.source_topic_id) {
        begin_history(record, {});
        record.source_topic_id = row.source_topic_id;
        record.source_cluster_id = source_cluster_id;
    } else if (row.stranded_from < row.position &&
               (!record.source_epochs.empty() || row.source_end < row.position)) {
        record.rewind_to({row.stranded_from}, record.target_end);
    }
    record.position = {row.source_end};
    // The records in between may be of later epochs, which would look like a fork.
    record.source_epochs.clear();
    return moved;
}

verdict mark_deleted(const partition_record& known, std::int64_t seen_uncopied, const circumstances& around) {
    ruling last{known, around};
    last.note_deletion(seen_uncopied);
    return last.take();
}

std::string explain_changed_cluster(const flow_settings& flow, std::string_view known_id,
                                    std::string_view seen_id) {
    return fmt::format(
        "Another cluster answers at the address of {} (id {}, was {}), so nothing is read from it. "
        "Correct the address, or run `ferry resume {}` to append that cluster's topics to the "
        "copies, from their start.",
        flow.source.alias, seen_id, known_id, flow.name);
}

std::optional<checkpoint::target_offset> suspected_cut(const partition_record& known,
                                                       const target_facts& target,
                                                       std::optional<checkpoint::target_offset> overlap) {
    if (known.target_topic != target.topic || is_another_topic(known.target_topic_id, target.topic_id)) {
        return std::nullopt;
    }
    checkpoint::target_offset lowest = std::min(target.log_end, overlap.value_or(target.log_end));
    if (target.checked_epoch_end.end_offset >= 0) {
        lowest = std::min(lowest, {target.checked_epoch_end.end_offset});
    }
    return lowest < known.target_end ? std::optional{lowest} : std::nullopt;
}

}  // namespace ferry::replicator
