#pragma once

#include "kafka/client/cluster.hpp"
#include "replicator/check/report.hpp"
#include "replicator/config/settings.hpp"

namespace ferry::replicator {

// Tries the flow's transforms on the newest records of these topics, and looks at its registries. It shows a
// record only as it would be copied, and only if every rule that hides something has found a field in it.
task<std::vector<finding>> check_transforms(const flow_settings& flow, kafka::cluster& source,
                                            std::vector<std::string> topics);

}  // namespace ferry::replicator
