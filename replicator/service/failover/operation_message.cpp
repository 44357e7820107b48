#include "replicator/service/failover/operation_message.hpp"

#include <algorithm>

#include <google/protobuf/util/time_util.h>

#include "base/text/printable.hpp"
#include "replicator/failover/readiness/readiness.hpp"

namespace ferry::replicator {
namespace {

google::protobuf::Timestamp timestamp_of(wall_time moment) {
    return google::protobuf::util::TimeUtil::MillisecondsToTimestamp(to_millis(moment));
}

std::string as_identifier(std::string_view words) {
    std::string identifier{words};
    std::ranges::replace(identifier, ' ', '_');
    return identifier;
}

std::string state_of(const operation& subject) {
    if (subject.number > 0) {
        return as_identifier(name_of(subject.state));
    }
    // A flow with transforms has that warning for good.
    const auto is_harmless = [](const finding& found) {
        return found.level == severity::note || found.code == "altered_copy";
    };
    return std::ranges::all_of(subject.findings, is_harmless) ? "ready" : "not_ready";
}

void add_steps(const operation_view& view, v1::Operation& out) {
    const operation& subject = *view.operation;
    for (const described_step& step : view.steps) {
        v1::OperationStep& next = *out.add_steps();
        next.set_name(std::string{name_of(step.kind)});
        next.set_description(printable(step.description));
        const checkpoint::step_record* record = subject.done(step.kind);
        if (record == nullptr) {
            next.set_state(subject.number > 0 && subject.current_step() == step.kind ? "running" : "pending");
            continue;
        }
        next.set_state("done");
        *next.mutable_began() = timestamp_of(record->began);
        next.set_seconds(std::max(to_seconds(record->ended - record->began), 0.0));
        if (!record->note.empty()) {
            next.set_note(printable(record->note));
        }
    }
}

void add_partition(const partition_row& row, v1::OperationPartition& out) {
    const auto set_if_known = [&](std::int64_t value, void (v1::OperationPartition::*set)(std::int64_t)) {
        if (value >= 0) {
            (out.*set)(value);
        }
    };
    out.set_topic(printable(row.source.topic));
    out.set_partition(row.source.partition);
    set_if_known(row.position, &v1::OperationPartition::set_position);
    set_if_known(row.source_end, &v1::OperationPartition::set_source_end);
    set_if_known(row.target_end, &v1::OperationPartition::set_target_end);
    set_if_known(row.stranded, &v1::OperationPartition::set_stranded_records);
    if (row.caught_up) {
        *out.mutable_caught_up() = timestamp_of(*row.caught_up);
    }
    if (!row.halted.empty()) {
        out.set_halted(printable(row.halted));
    }
}

void add_group(const checkpoint::group_row& row, v1::OperationGroup& out) {
    out.set_name(printable(row.name));
    if (!row.left_alone.empty()) {
        out.set_left_alone(printable(row.left_alone));
    }
    out.set_reread_at_most(row.reread_at_most);
    for (const checkpoint::offset_row& offset : row.offsets) {
        v1::GroupOffset& next = *out.add_offsets();
        next.set_topic(printable(offset.source.topic));
        next.set_partition(offset.source.partition);
        if (offset.on_source >= 0) {
            next.set_source_offset(offset.on_source);
        }
        next.set_target_offset(offset.on_target);
    }
}

void add_request(const operation_view& view, v1::Operation& out) {
    const checkpoint::operation_request& request = view.operation->request;
    out.set_flow(printable(view.flow));
    out.set_kind(as_identifier(name_of(request.kind)));
    out.set_request_id(printable(request.request_id));
    out.set_caller(printable(request.caller));
    *out.mutable_asked() = timestamp_of(request.asked);
    out.mutable_source()->set_alias(printable(view.source_alias));
    out.mutable_source()->set_cluster_id(printable(request.source_cluster_id));
    out.mutable_target()->set_alias(printable(view.target_alias));
    out.mutable_target()->set_cluster_id(printable(request.target_cluster_id));
    if (!request.reverse.name.empty()) {
        out.set_reverse_flow(printable(request.reverse.name));
    }
    for (const scoped_topic& topic : request.topics) {
        v1::OperationTopic& next = *out.add_topics();
        next.set_topic(printable(topic.name));
        next.set_copy(printable(topic.copy));
        if (!topic.local.empty()) {
            next.set_write_to(printable(topic.local));
        }
    }
}

void add_costs(const operation& subject, v1::Operation& out) {
    if (const std::optional<duration> window = loss_window(subject.partitions, subject.request.asked)) {
        out.set_loss_window_seconds(to_seconds(*window));
    }
    const bool is_rescue = subject.request.kind == operation_kind::rescue;
    const bool is_drained =
        subject.done(step_kind::promote) && subject.request.kind != operation_kind::forced;
    if (subject.done(step_kind::count_stranded) || is_drained || (is_rescue && subject.number == 0)) {
        std::int64_t total = 0;
        for (const auto& [which, row] : subject.partitions) {
            total += std::max<std::int64_t>(row.stranded, 0);
        }
        out.set_stranded_records(total);
    }
}

const char* severity_word(severity level) {
    if (level == severity::note) {
        return "note";
    }
    return level == severity::warning ? "warning" : "blocker";
}

}  // namespace

v1::Operation operation_message(const operation_view& view, bool with_rows) {
    const operation& subject = *view.operation;
    v1::Operation out;
    out.set_id(subject.number > 0 ? printable(operation_id(view.flow, subject.number)) : "");
    out.set_state(state_of(subject));
    out.set_done(subject.number == 0 || !subject.is_active());
    out.set_promoted(subject.done(step_kind::promote) != nullptr);
    out.set_runner(printable(subject.runner));
    if (!subject.reason.empty()) {
        out.set_reason(printable(subject.reason));
    }
    if (!subject.waiting_for.empty()) {
        out.set_waiting_for(printable(subject.waiting_for));
    }
    if (subject.ended) {
        *out.mutable_ended() = timestamp_of(*subject.ended);
    }
    add_request(view, out);
    add_steps(view, out);
    add_costs(subject, out);
    for (const finding& found : subject.findings) {
        v1::Finding& next = *out.add_findings();
        next.set_severity(severity_word(found.level));
        next.set_code(printable(found.code));
        next.set_text(printable(found.text));
    }
    for (const std::string& step : view.next_steps) {
        out.add_next_steps(printable(step));
    }
    if (with_rows) {
        for (const auto& [which, row] : subject.partitions) {
            add_partition(row, *out.add_partitions());
        }
        for (const auto& [name, row] : subject.groups) {
            add_group(row, *out.add_groups());
        }
    }
    return out;
}

v1::VerifyResponse verification_message(const verification& so_far, bool is_done) {
    v1::VerifyResponse out;
    out.set_done(is_done);
    out.set_partitions(so_far.partitions);
    out.set_partitions_done(so_far.partitions_done);
    out.set_offsets(so_far.offsets);
    out.set_offsets_done(so_far.offsets_done);
    out.set_equal_records(so_far.equal_records);
    out.set_compacted_records(so_far.compacted_records);
    out.set_bytes_read(so_far.bytes_read);
    for (const difference& found : so_far.differences) {
        v1::Difference& next = *out.add_differences();
        next.set_kind(found.kind);
        next.set_topic(printable(found.source.topic));
        next.set_partition(found.source.partition);
        if (found.source_offset) {
            next.set_source_offset(*found.source_offset);
        }
        if (found.target_offset) {
            next.set_target_offset(*found.target_offset);
        }
        next.set_explanation(printable(found.explanation));
    }
    for (const std::string& note : so_far.notes) {
        out.add_notes(printable(note));
    }
    return out;
}

v1::WatchFlowsResponse flow_change_message(const flow_status& flow) {
    v1::WatchFlowsResponse out;
    out.set_flow(printable(flow.name));
    out.set_state(std::string{name_of(flow.state)});
    out.set_source(printable(flow.source.alias));
    out.set_target(printable(flow.target.alias));
    const auto active = std::ranges::find(flow.failover.operations, true, &operation_summary::is_active);
    if (active != flow.failover.operations.end()) {
        out.set_active_operation(printable(active->id));
    }
    for (const failover_topic& topic : flow.failover.topics) {
        // Until its operation has ended, the target may still have an earlier fence.
        if (topic.is_failed_over && printable(topic.operation) != out.active_operation()) {
            out.add_failed_over_topics(printable(topic.topic));
        }
        if (topic.is_fenced()) {
            out.add_fenced_topics(printable(topic.topic));
        }
    }
    return out;
}

}  // namespace ferry::replicator
