#pragma once

#include <optional>
#include <string>
#include <vector>

#include "replicator/lane/lane_report.hpp"

namespace ferry::replicator {

// What the flow knows of itself, apart from its lanes and its clusters.
struct flow_standing {
    bool stopping = false;
    bool retired = false;
    bool failed_over = false;
    std::optional<std::string> blocked_by;
    bool paused = false;
    bool lanes_settled = false;  // It is known which lanes are this instance's.
    bool topics_known = false;
    bool has_started = false;  // Once it has, a new partition does not make it `starting` again.
    bool is_divided = false;   // Its instances select different topics.
};

// Merges the lanes' reports into a status that has its clusters, blocked topics and own notices, and gives it
// its state.
void complete_status(flow_status& status, const flow_standing& standing, std::vector<lane_report> reports);

}  // namespace ferry::replicator
