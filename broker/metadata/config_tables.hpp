#pragma once

#include "broker/metadata/config_catalog.hpp"

// The rows of the catalog.
namespace ferry::broker {

std::span<const config_definition> topic_configs();
std::span<const config_definition> group_configs();
// Those that are not the default of a topic's config.
std::span<const config_definition> broker_configs();

}  // namespace ferry::broker
