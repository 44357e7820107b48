#pragma once

#include <optional>
#include <string>
#include <vector>

#include "replicator/lane/lane_report.hpp"

namespace ferry::replicator {

// The reports of some of a flow's lanes, and of the groups if lane 0 is among them.
struct bulletin {
    std::string instance;
    std::vector<lane_report> lanes;
    group_report groups;
};

std::string encode_bulletin(const bulletin& news);
std::optional<bulletin> decode_bulletin(const std::string& bytes);

}  // namespace ferry::replicator
