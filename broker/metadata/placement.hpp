#pragma once

#include "broker/log/refusal.hpp"
#include "broker/metadata/metadata_command.hpp"

namespace ferry::broker {

// Spreads each partition over as many racks as there are, and the leaders over the brokers, going on from
// where the last topic stopped. Fenced brokers get replicas only where the live ones do not suffice.
outcome<replica_lists> place_replicas(const cluster_image& image, std::int64_t partitions,
                                      std::int64_t replication_factor);

}  // namespace ferry::broker
