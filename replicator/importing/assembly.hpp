#pragma once

#include <optional>
#include <string>
#include <vector>

#include "replicator/importing/mirror.hpp"
#include "replicator/importing/sheet.hpp"

namespace ferry::replicator::importing {

// Ferry's configuration for these mirrors, as YAML.
std::string assemble(sheet& owner, const std::vector<mirror>& mirrors, std::optional<int> version);

}  // namespace ferry::replicator::importing
