#pragma once

#include <optional>

#include "base/io/address.hpp"
#include "broker/metadata/cluster_image.hpp"

namespace ferry::broker {

struct node_settings {
    std::string data;
    address listen{"127.0.0.1", 9092};
    std::optional<address> advertise;  // Where clients connect, if not to `listen`.
    std::int32_t node_id = 0;
    std::optional<address> http;  // For /metrics, /healthz and /readyz.
    config_map configs;           // Under Kafka's names.
};

// Checks the name and the value first.
result<> set_config(node_settings& settings, const std::string& name, const std::string& value);

result<node_settings> load_node_settings(const std::string& path);

// For what no single key or flag can tell.
result<> check_node_settings(const node_settings& settings);

}  // namespace ferry::broker
