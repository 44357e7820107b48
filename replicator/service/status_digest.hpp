#pragma once

#include <map>
#include <string>

#include "replicator/service/status_message.hpp"

// What the terminal and the status page both make of a flow's status.
namespace ferry::replicator {

inline constexpr auto not_known = "?";

std::string span_text(double seconds);
std::string span_text(bool is_known, double seconds);
std::string count_text(bool is_known, std::int64_t count);
std::string moment_text(const google::protobuf::Timestamp& moment);

// halted, paused or nothing.
std::string condition_of(const v1::PartitionStatus& partition);
// Why the group is not simply synced, or nothing.
std::string remark_on(const v1::GroupStatus& group);

struct topic_totals {
    std::string copy;
    std::size_t partitions = 0;
    total_lag lag;
    std::int64_t copied = 0;
    std::int64_t lost = 0;
    std::map<std::string, std::size_t> conditions;

    // Such as "1 halted, 2 paused".
    [[nodiscard]] std::string conditions_text() const;
};

// By the source's name.
std::map<std::string, topic_totals> totals_by_topic(const v1::FlowStatus& flow);

}  // namespace ferry::replicator
