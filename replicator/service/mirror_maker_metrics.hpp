#pragma once

#include <span>
#include <string>

#include "replicator/status/flow_status.hpp"

namespace ferry::replicator {

// Ferry's figures under the names by which Strimzi exports MirrorMaker 2's, in Prometheus's text format.
std::string mirror_maker_metrics_text(std::span<const flow_status> flows);

}  // namespace ferry::replicator
