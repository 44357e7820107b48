#include "replicator/service/status_digest.hpp"

#include "base/text/quantities.hpp"

namespace ferry::replicator {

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

std::string span_text(bool is_known, double seconds) {
    return is_known ? span_text(seconds) : not_known;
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

std::string remark_on(const v1::GroupStatus& group) {
    if (group.has_explanation() || group.reread_at_most() == 0) {
        return group.explanation();
    }
    return fmt::format("Would read up to {} records again.", group.reread_at_most());
}

std::string topic_totals::conditions_text() const {
    std::string text;
    for (const auto& [condition, count] : conditions) {
        text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, condition);
    }
    return text;
}

std::map<std::string, topic_totals> totals_by_topic(const v1::FlowStatus& flow) {
    std::map<std::string, topic_totals> topics;
    for (const v1::PartitionStatus& partition : flow.partitions()) {
        topic_totals& totals = topics[partition.topic()];
        totals.copy = partition.target_topic();
        ++totals.partitions;
        totals.lag.add(partition);
        if (!flow.complete()) {
            totals.lag = {std::nullopt, std::nullopt};
        }
        totals.copied += partition.copied_records();
        totals.lost += partition.lost_records();
        if (const std::string condition = condition_of(partition); !condition.empty()) {
            ++totals.conditions[condition];
        }
    }
    return topics;
}

}  // namespace ferry::replicator
