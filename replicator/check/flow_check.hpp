#pragma once

#include "kafka/client/cluster.hpp"
#include "replicator/check/report.hpp"
#include "replicator/config/settings.hpp"

namespace ferry::replicator {

// A cluster is null if it does not answer. Otherwise its view lists all of its topics.
task<check_section> check_flow(const flow_settings& flow, kafka::cluster* source, kafka::cluster* target);

}  // namespace ferry::replicator
