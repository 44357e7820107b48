#pragma once

#include <span>
#include <string>

#include "replicator/status/flow_status.hpp"

namespace ferry::replicator {

// What one series of the partitions' metrics covers: a partition, or a topic's partitions in one lane.
enum class metric_detail : std::uint8_t { partitions, lanes };

// Prometheus's text format. Nothing is kept between scrapes, so a partition that has moved to another
// instance leaves no stale series, and a value that is not known has none.
std::string metrics_text(std::span<const flow_status> flows,
                         metric_detail detail = metric_detail::partitions);

}  // namespace ferry::replicator
