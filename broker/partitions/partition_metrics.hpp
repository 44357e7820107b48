#pragma once

#include <prometheus/metric_family.h>

#include "broker/partitions/log_upkeep.hpp"

namespace ferry::broker {

// Read from the partitions at each scrape, so a deleted topic leaves no series behind.
std::vector<prometheus::MetricFamily> partition_metrics(const local_partitions& partitions,
                                                        const log_upkeep& upkeep, const space_guard& space);

// As in Kafka, only one node counts each partition, so that the sum over a cluster is right.
std::vector<prometheus::MetricFamily> replication_metrics(const cluster_image& image, std::int32_t node_id,
                                                          bool is_active_controller);

}  // namespace ferry::broker
