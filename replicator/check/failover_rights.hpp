#pragma once

#include "replicator/check/needed_rights.hpp"

namespace ferry::replicator {

// Beyond those to mirror: for a failover, the flow back, a failback, a rescue and a drill.
std::vector<needed_right> rights_to_fail_over(const flow_settings& flow);

}  // namespace ferry::replicator
