#pragma once

#include <map>
#include <optional>

#include "base/config/node.hpp"
#include "kafka/client/settings.hpp"

namespace ferry::broker::registry {

// docs/schemas.md describes each.
struct settings {
    address listen;
    std::optional<kafka::tls_settings> tls;
    std::map<std::string, config::secret> users;  // Their passwords. Without any, everybody is let in.
    // The registry is a client of its broker. Without an address, it takes the first listener's.
    kafka::cluster_settings store{.alias = "the broker", .client_id = "ferry-registry"};
};

std::optional<settings> read_settings(const config::node& at);

}  // namespace ferry::broker::registry
