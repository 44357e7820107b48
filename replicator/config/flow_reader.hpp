#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/config/node.hpp"
#include "replicator/config/settings.hpp"

namespace ferry::replicator {

using clusters_by_alias = std::map<std::string, kafka::cluster_settings>;

// One item of `flows`. Mistakes are noted in the document. Only a flow that is kept needs its secrets.
flow_settings read_flow(const config::node& item, const clusters_by_alias& clusters, bool is_kept,
                        std::vector<std::string>& notices);

// Replaces the list, if the file has one.
void read_patterns(const config::node& at, std::vector<std::string>& into, std::vector<std::string>& notices);

}  // namespace ferry::replicator
