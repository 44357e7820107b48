#pragma once

#include "base/config/node.hpp"
#include "replicator/config/settings.hpp"

namespace ferry::replicator {

// A flow's `transforms`, `dead_letters` and `schemas`. It must have its clusters and its name.
void read_transforms(const config::node& item, flow_settings& flow, std::vector<std::string>& notices);

}  // namespace ferry::replicator
