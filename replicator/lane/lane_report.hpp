#pragma once

#include <string>
#include <vector>

#include "replicator/status/flow_status.hpp"

namespace ferry::replicator {

struct lane_context;

// One lane's part of its flow's status.
struct lane_report {
    lane_status lane;
    bool has_read_journal = false;
    std::vector<partition_status> partitions;
    std::vector<incident> incidents;
    std::vector<std::string> notices;
};

lane_report report_on(const lane_context& lane, bool has_read_journal);

std::size_t partitions_in(const std::vector<lane_report>& reports);

}  // namespace ferry::replicator
