#pragma once

#include <yaml-cpp/yaml.h>

#include "replicator/config/settings.hpp"

namespace ferry::replicator {

// Adds what read_transforms reads to a flow's effective settings.
void add_transforms(YAML::Node& into, const flow_settings& flow);

}  // namespace ferry::replicator
