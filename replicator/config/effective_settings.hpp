#pragma once

#include <string>

#include "replicator/config/settings.hpp"

namespace ferry::replicator {

// A configuration file that spells out every default. Passwords are hidden.
std::string effective_settings(const replicator_settings& settings);

}  // namespace ferry::replicator
