#pragma once

#include <yaml-cpp/yaml.h>

#include "replicator/config/access_settings.hpp"

// The parts of the effective settings that hold secrets, with those hidden.
namespace ferry::replicator {

YAML::Node tls_files_node(const kafka::tls_settings& tls);
YAML::Node sasl_node(const kafka::sasl_settings& sasl);
YAML::Node registry_node(const kafka::registry_access& registry);
void add_access(YAML::Node listener, const access_settings& access);

}  // namespace ferry::replicator
