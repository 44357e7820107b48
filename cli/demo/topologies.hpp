#pragma once

#include <string>

#include "replicator/config/settings.hpp"

namespace ferry::cli {

// The flows of a built-in topology, or of the configuration file of that name. They have no addresses yet.
result<replicator::replicator_settings> load_topology(const std::string& name_or_file);

// East to west, with unchanged names.
result<replicator::replicator_settings> tour_topology();

}  // namespace ferry::cli
