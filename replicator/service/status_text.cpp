#include "replicator/service/status_text.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "base/text/printable.hpp"
#include "base/text/quantities.hpp"
#include "base/text/table.hpp"
#include "replicator/service/status_message.hpp"

namespace ferry::replicator {
namespace {

constexpr auto not_known = "?";

std::string span_text(double seconds) {
    if (seconds < 120) {
        return fmt::format("{:.1f}s", seconds);
    }
    if (seconds < 2 * 3600) {
        return fmt::format("{:.0f}m", seconds / 60);
    }
    return seconds < 48 * 3600 ? fmt::format("{:.1f}h", seconds / 3600)
                               : fmt::format("{:.1f}d", seconds / 86400);
}

std::string count_text(bool is_known, std::int64_t count) {
    return is_known ? std::to_string(count) : not_known;
}

std::string moment_text(const google::protobuf::Timestamp& moment) {
    return time_text(wall_time{std::chrono::seconds{moment.seconds()}});
}

std::string condition_of(const v1::PartitionStatus& partition) {
    return partition.has_halted() ? "halted" : partition.paused() ? "paused" : "";
}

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

struct topic_totals {
    std::string copy;
    std::size_t partitions = 0;
    total_lag lag;
    std::int64_t copied = 0;
    std::int64_t lost = 0;
    std::map<std::string, std::size_t> conditions;

    void add(const v1::PartitionStatus& partition) {
        copy = partition.target_topic();
        ++partitions;
        lag.add(partition);
        copied += partition.copied_records();
        lost += partition.lost_records();
        if (const std::string condition = condition_of(partition); !condition.empty()) {
            ++conditions[condition];
        }
    }
};

std::string topic_table(const v1::FlowStatus& flow) {
    std::map<std::string, topic_totals> topics;
    for (const v1::PartitionStatus& partition : flow.partitions()) {
        topics[partition.topic()].add(partition);
    }
    table rows{{"TOPIC", "COPY", "PARTITIONS", "LAG", "BEHIND", "COPIED", "LOST", ""}};
    for (const auto& [name, topic] : topics) {
        std::string conditions;
        for (const auto& [condition, count] : topic.conditions) {
            conditions += fmt::format("{}{} {}", conditions.empty() ? "" : ", ", count, condition);
        }
        rows.push_back({name, topic.copy, std::to_string(topic.partitions),
                        count_text(topic.lag.records.has_value(), topic.lag.records.value_or(0)),
                        topic.lag.seconds ? span_text(*topic.lag.seconds) : not_known,
                        std::to_string(topic.copied), std::to_string(topic.lost), conditions});
    }
    return table_text(rows, "  ");
}

// Of thousands of groups, a summary shows those that are not simply synced.
std::string group_table(const v1::FlowStatus& flow, status_detail detail) {
    constexpr int all_shown_max = 20;
    const bool shows_all = detail == status_detail::partitions || flow.groups_size() <= all_shown_max;
    table rows{{"GROUP", "STATE", "SOURCE LAG", "TARGET LAG", "AGE", ""}};
    for (const v1::GroupStatus& each : flow.groups()) {
        const std::string reread = fmt::format("Would read up to {} records again.", each.reread_at_most());
        if (shows_all || each.has_explanation()) {
            rows.push_back(
                {each.name(), each.state(),
                 count_text(each.has_source_lag_records(), each.source_lag_records()),
                 count_text(each.has_target_lag_records(), each.target_lag_records()),
                 each.has_checkpoint_age_seconds() ? span_text(each.checkpoint_age_seconds()) : not_known,
                 each.has_explanation() || each.reread_at_most() == 0 ? each.explanation() : reread});
        }
    }
    const std::size_t hidden = flow.groups().size() + 1 - rows.size();
    return (rows.size() > 1 ? table_text(rows, "  ") : "") +
           (hidden > 0 ? fmt::format("  {} groups are synced; --partitions lists them\n", hidden) : "");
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
    std::vector<std::string> lines;
    list_holders(flow, lines);
    list_history(flow, lines);
    list_held_up(flow, lines);
    list_problems(flow, lines);
    for (const std::string& line : lines) {
        text += fmt::format("  {}\n", printable(line));
    }
    return text;
}

std::string html_escaped(std::string_view text) {
    std::string escaped;
    for (const char each : text) {
        switch (each) {
            case '&': escaped += "&amp;"; break;
            case '<': escaped += "&lt;"; break;
            case '>': escaped += "&gt;"; break;
            default: escaped += each;
        }
    }
    return escaped;
}

}  // namespace

std::string status_text(const v1::GetStatusResponse& status, status_detail detail) {
    std::string text;
    for (const v1::FlowStatus& flow : status.flows()) {
        text += (text.empty() ? "" : "\n") + flow_text(flow, detail);
    }
    return text;
}

std::string status_html(const v1::GetStatusResponse& status) {
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<meta http-equiv="refresh" content="5">
<title>ferry</title>
<h1>ferry</h1>
<pre style="white-space: pre-wrap">{}</pre>
<p><a href="metrics">metrics</a> <a href="healthz">healthz</a> <a href="readyz">readyz</a>
</html>
)",
                       html_escaped(status_text(status, status_detail::topics)));
}

}  // namespace ferry::replicator
