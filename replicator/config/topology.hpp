#pragma once

#include <span>
#include <string>
#include <vector>

#include "replicator/config/settings.hpp"

namespace ferry::replicator {

inline constexpr std::size_t flows_max = 256;

struct topology_finding {
    std::size_t flow = 0;  // The index of the flow to change.
    bool refused = true;   // If not, it is only a risk.
    std::string explanation;
};

// As far as the settings show: by alias, or by a shared bootstrap address.
bool is_one_cluster(const kafka::cluster_settings& one, const kafka::cluster_settings& other);

// Looks for loops that cannot be ruled out, and for flows that share a name, a journal or a copy.
std::vector<topology_finding> examine_topology(std::span<const flow_settings> flows);

}  // namespace ferry::replicator
