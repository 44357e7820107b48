#pragma once

#include <prometheus/metric_family.h>

#include "broker/partitions/log_upkeep.hpp"

namespace ferry::broker {

// Read from the partitions at each scrape, so a deleted topic leaves no series behind.
std::vector<prometheus::MetricFamily> partition_metrics(const local_partitions& partitions,
                                                        const log_upkeep& upkeep, const space_guard& space);

}  // namespace ferry::broker
