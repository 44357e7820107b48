#pragma once

#include <span>
#include <string>

#include "replicator/status/flow_status.hpp"

namespace ferry::replicator {

// Prometheus's text format. Nothing is kept between scrapes, so a partition that has moved to another
// instance leaves no stale series, and a value that is not known has none.
std::string metrics_text(std::span<const flow_status> flows);

}  // namespace ferry::replicator
