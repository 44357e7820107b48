#pragma once

#include <map>
#include <string>
#include <vector>

#include "kafka/client/cluster.hpp"
#include "replicator/check/report.hpp"
#include "replicator/config/settings.hpp"

namespace ferry::replicator {

// The dry run of `start: mirrormaker2`: where each partition would go on. `copies` is by the source's names.
task<std::vector<finding>> check_takeover(const flow_settings& flow, kafka::cluster& source,
                                          kafka::cluster& target,
                                          const std::map<std::string, std::string>& copies);

}  // namespace ferry::replicator
