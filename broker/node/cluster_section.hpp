#pragma once

#include "base/config/node.hpp"
#include "broker/node/node_settings.hpp"

// The settings that make a node part of a cluster.
namespace ferry::broker {

// ID@HOST:PORT, or several with commas between them.
result<> add_voters(peer_settings& cluster, std::string_view text);

peer_settings read_cluster_section(const config::node& from);
result<> check_cluster_settings(const node_settings& settings);

}  // namespace ferry::broker
