#pragma once

#include <yaml-cpp/yaml.h>

#include "replicator/importing/topic_translation.hpp"

namespace ferry::replicator::importing {

// Maps Connect's built-in transforms, for a flow that has its topics and names. Any other is refused.
void translate_transforms(const key_reader& connector, const naming_rules& naming, YAML::Node& flow);

}  // namespace ferry::replicator::importing
