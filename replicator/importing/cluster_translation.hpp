#pragma once

#include <yaml-cpp/yaml.h>

#include "replicator/importing/sheet.hpp"

namespace ferry::replicator::importing {

// An entry of `clusters`, for a Java client's keys.
YAML::Node translate_cluster(const key_reader& client, const std::string& alias);

}  // namespace ferry::replicator::importing
