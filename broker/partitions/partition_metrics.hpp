#pragma once

#include <prometheus/metric_family.h>

#include "broker/partitions/log_upkeep.hpp"

namespace ferry::broker {

// Read from the partitions at each scrape, so a deleted topic leaves no series behind.
std::vector<prometheus::MetricFamily> partition_metrics(const local_partitions& partitions,
                                                        const log_upkeep& upkeep, const space_guard& space);

// As in Kafka, only a partition's leader counts it, so that the sum over a cluster is right.
prometheus::MetricFamily under_replicated_metric(const cluster_image& image, std::int32_t node_id);

}  // namespace ferry::broker
