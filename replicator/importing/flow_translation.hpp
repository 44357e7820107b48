#pragma once

#include <yaml-cpp/yaml.h>

#include "replicator/importing/mirror.hpp"
#include "replicator/importing/topic_translation.hpp"

namespace ferry::replicator::importing {

// Adds all else to a flow that has its `from` and `to`. `knows_principals`: both clusters' logins have a
// user's name.
void translate_flow(sheet& owner, const mirror& given, const naming_rules& naming, bool knows_principals,
                    YAML::Node& flow);

}  // namespace ferry::replicator::importing
