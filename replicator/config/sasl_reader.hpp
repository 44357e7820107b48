#pragma once

#include <optional>

#include "base/config/node.hpp"
#include "kafka/client/settings.hpp"

namespace ferry::replicator {

// As it is written in the configuration.
std::string_view keyword_of(kafka::sasl_mechanism mechanism);

// A cluster's `sasl`. Each mechanism has keys of its own, and another's are mistakes.
std::optional<kafka::sasl_settings> read_sasl(const config::node& at, const kafka::cluster_settings& cluster,
                                              std::vector<std::string>& notices);

}  // namespace ferry::replicator
