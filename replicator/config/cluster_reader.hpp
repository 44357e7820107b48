#pragma once

#include <string>
#include <vector>

#include "base/config/node.hpp"
#include "kafka/client/settings.hpp"

namespace ferry::replicator {

// One entry of `clusters`. Mistakes are noted in the document.
kafka::cluster_settings read_cluster(const config::node& entry, std::vector<std::string>& notices);

}  // namespace ferry::replicator
