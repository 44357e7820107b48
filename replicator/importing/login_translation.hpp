#pragma once

#include <yaml-cpp/yaml.h>

#include "replicator/importing/sheet.hpp"

namespace ferry::replicator::importing {

// A cluster's `sasl`, for a Java client's keys.
YAML::Node translate_login(const key_reader& client, const std::string& alias);

// Java starts a relative path at the working folder, and ferry at its configuration's.
std::string anchored_path(const key_reader& client, const std::string& name, const std::string& path);

}  // namespace ferry::replicator::importing
