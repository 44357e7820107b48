#include "replicator/service/status_text.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "base/text/printable.hpp"
#include "base/text/table.hpp"
#include "replicator/service/status_digest.hpp"

namespace ferry::replicator {
namespace {

std::string partition_table(const v1::FlowStatus& flow) {
    table rows{{"TOPIC", "PARTITION", "POSITION", "SOURCE END", "LAG", "BEHIND", "HEADROOM", "LOST", ""}};
    for (const v1::PartitionStatus& each : flow.partitions()) {
        const std::string headroom = each.has_retention_headroom_seconds()
                                         ? span_text(each.retention_headroom_seconds())
                                         : (each.safe_from_retention() ? "-" : not_known);
        rows.push_back({each.topic(), std::to_string(each.partition()),
                        count_text(each.has_position(), each.position()),
                        count_text(each.has_source_end(), each.source_end()),
                        count_text(each.has_lag_records(), each.lag_records()),
                        each.has_lag_seconds() ? span_text(each.lag_seconds()) : not_known, headroom,
                        std::to_string(each.lost_records()), condition_of(each)});
    }
    return table_text(rows, "  ");
}

std::string topic_table(const v1::FlowStatus& flow) {
    table rows{{"TOPIC", "COPY", "PARTITIONS", "LAG", "BEHIND", "COPIED", "LOST", ""}};
    for (const auto& [name, topic] : totals_by_topic(flow)) {
        rows.push_back({name, topic.copy, std::to_string(topic.partitions),
                        count_text(topic.lag.records.has_value(), topic.lag.records.value_or(0)),
                        topic.lag.seconds ? span_text(*topic.lag.seconds) : not_known,
                        std::to_string(topic.copied), std::to_string(topic.lost), topic.conditions_text()});
    }
    return table_text(rows, "  ");
}

// Of thousands of groups, a summary shows those that are not simply synced.
std::string group_table(const v1::FlowStatus& flow, status_detail detail) {
    constexpr int all_shown_max = 20;
    const bool shows_all = detail == status_detail::partitions || flow.groups_size() <= all_shown_max;
    table rows{{"GROUP", "STATE", "SOURCE LAG", "TARGET LAG", "AGE", ""}};
    for (const v1::GroupStatus& each : flow.groups()) {
        if (shows_all || each.has_explanation()) {
            rows.push_back(
                {each.name(), each.state(),
                 count_text(each.has_source_lag_records(), each.source_lag_records()),
                 count_text(each.has_target_lag_records(), each.target_lag_records()),
                 each.has_checkpoint_age_seconds() ? span_text(each.checkpoint_age_seconds()) : not_known,
                 remark_on(each)});
        }
    }
    const std::size_t hidden = flow.groups().size() + 1 - rows.size();
    return (rows.size() > 1 ? table_text(rows, "  ") : "") +
           (hidden > 0 ? fmt::format("  {} groups are synced; --partitions lists them\n", hidden) : "");
}

std::string failover_table(const v1::FailoverStatus& failover) {
    table rows{{"TOPIC", "OPERATION", "FAILED OVER", "FENCE", "STRANDED", "EXPIRE IN"}};
    for (const v1::FailoverTopic& each : failover.topics()) {
        rows.push_back(
            {each.topic(), each.operation(), each.failed_over() ? "yes" : "no", each.fence(),
             count_text(each.has_stranded_records(), each.stranded_records()),
             each.has_stranded_headroom_seconds() ? span_text(each.stranded_headroom_seconds()) : "-"});
    }
    return rows.size() > 1 ? table_text(rows, "  ") : "";
}

// `ferry operations list` has those that have ended.
void list_operations(const v1::FailoverStatus& failover, std::vector<std::string>& lines) {
    for (const v1::OperationSummary& each : failover.operations()) {
        if (each.active()) {
            lines.push_back(fmt::format("operation {} ({}) is {}{}{}", each.id(), each.kind(), each.state(),
                                        each.detail().empty() ? "" : ": ", each.detail()));
        }
    }
    for (const std::string& step : failover.next_steps()) {
        lines.push_back("next: " + step);
    }
}

void list_history(const v1::FlowStatus& flow, std::vector<std::string>& lines) {
    for (const std::string& notice : flow.notices()) {
        lines.push_back("notice: " + notice);
    }
    for (const v1::Incident& each : flow.incidents()) {
        lines.push_back(fmt::format("incident at {}: {}/{} ({}): {}", moment_text(each.noticed()),
                                    each.topic(), each.partition(), each.cause(), each.explanation()));
    }
}

void list_held_up(const v1::FlowStatus& flow, std::vector<std::string>& lines) {
    for (const v1::PartitionStatus& each : flow.partitions()) {
        if (each.blocked_records() > 0) {
            lines.push_back(fmt::format("waiting: {}/{} has {} offsets behind an open transaction{}",
                                        each.topic(), each.partition(), each.blocked_records(),
                                        each.has_blocking_producer_id()
                                            ? fmt::format(" of producer {}", each.blocking_producer_id())
                                            : ""));
        }
        if (each.has_halted()) {
            lines.push_back(fmt::format("halted since {}: {}/{} ({}): {}", moment_text(each.halted().since()),
                                        each.topic(), each.partition(), each.halted().cause(),
                                        each.halted().explanation()));
        }
    }
    for (const v1::BlockedTopic& each : flow.blocked_topics()) {
        lines.push_back(fmt::format("blocked: {}: {}", each.topic(), each.explanation()));
    }
}

// The flow's own problem is often that of a cluster or a lane, which is then not repeated.
void list_problems(const v1::FlowStatus& flow, std::vector<std::string>& lines) {
    const auto note = [&](const std::string& where, const std::string& problem) {
        if (!problem.empty() && !flow.problem().contains(problem)) {
            lines.push_back(fmt::format("problem: {}: {}", where, problem));
        }
    };
    for (const v1::LaneStatus& lane : flow.lanes()) {
        note(fmt::format("lane {}", lane.index()), lane.problem());
    }
    note(flow.source().alias(), flow.source().problem());
    note(flow.target().alias(), flow.target().problem());
    if (flow.has_problem()) {
        lines.push_back("problem: " + flow.problem());
    }
}

// Only worth a line where other instances take part.
void list_holders(const v1::FlowStatus& flow, std::vector<std::string>& lines) {
    std::map<std::string, std::vector<std::int32_t>> by_holder;
    for (const v1::LaneStatus& lane : flow.lanes()) {
        const std::string holder = lane.has_instance() ? lane.instance() : "no known instance";
        by_holder[lane.here() ? "this instance" : holder].push_back(lane.index());
    }
    if (!std::ranges::all_of(flow.lanes(), &v1::LaneStatus::here)) {
        for (const auto& [holder, lanes] : by_holder) {
            lines.push_back(fmt::format("lanes on {}: {}", holder, fmt::join(lanes, ", ")));
        }
    }
}

std::string flow_text(const v1::FlowStatus& flow, status_detail detail) {
    std::string heading = fmt::format("{}: {} ({} to {}, {})", flow.name(), flow.state(),
                                      flow.source().alias(), flow.target().alias(), flow.delivery());
    if (flow.has_lag_seconds()) {
        heading += fmt::format(", {} behind", span_text(flow.lag_seconds()));
    }
    std::string text = printable(heading) + "\n";
    if (!flow.partitions().empty()) {
        text += detail == status_detail::topics ? topic_table(flow) : partition_table(flow);
    }
    text += group_table(flow, detail);
    text += failover_table(flow.failover());
    std::vector<std::string> lines;
    list_holders(flow, lines);
    list_history(flow, lines);
    list_held_up(flow, lines);
    list_operations(flow.failover(), lines);
    list_problems(flow, lines);
    for (const std::string& line : lines) {
        text += fmt::format("  {}\n", printable(line));
    }
    return text;
}

}  // namespace

std::string status_text(const v1::GetStatusResponse& status, status_detail detail) {
    std::string text;
    for (const v1::FlowStatus& flow : status.flows()) {
        text += (text.empty() ? "" : "\n") + flow_text(flow, detail);
    }
    return text;
}

}  // namespace ferry::replicator
