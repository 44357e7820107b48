#pragma once

#include <optional>

#include "base/io/address.hpp"
#include "broker/cluster/peer_settings.hpp"
#include "broker/metadata/cluster_image.hpp"
#include "broker/registry/settings.hpp"
#include "broker/security/settings.hpp"

namespace ferry::broker {

struct listener_settings {
    std::string name;  // In capitals, as Kafka has them.
    address listen;
    std::optional<address> advertise;  // Where clients connect, if not to `listen`.
    listener_security security;
};

struct node_settings {
    std::string data;
    // One listener for plain text, unless there are `listeners`.
    std::optional<address> listen;
    std::optional<address> advertise;
    std::int32_t node_id = 0;
    std::optional<address> http;  // For /metrics, /healthz and /readyz.
    config_map configs;           // Under Kafka's names.
    std::vector<listener_settings> listeners;
    security_settings security;
    peer_settings cluster;
    std::optional<registry::settings> registry;
};

// Checks the name and the value first.
result<> set_config(node_settings& settings, const std::string& name, const std::string& value);

result<node_settings> load_node_settings(const std::string& path);

// At least one.
std::vector<listener_settings> listeners_of(const node_settings& settings);

// For what no single key or flag can tell.
result<> check_node_settings(const node_settings& settings);

}  // namespace ferry::broker
