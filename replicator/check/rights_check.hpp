#pragma once

#include "kafka/client/cluster.hpp"
#include "replicator/check/report.hpp"
#include "replicator/config/settings.hpp"

namespace ferry::replicator {

// What group sync and ACL sync lack on the two clusters.
task<std::vector<finding>> check_sync_rights(const flow_settings& flow, kafka::cluster& source,
                                             kafka::cluster& target);

}  // namespace ferry::replicator
