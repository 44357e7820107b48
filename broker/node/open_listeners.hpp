#pragma once

#include "base/io/network.hpp"
#include "broker/node/node_settings.hpp"

namespace ferry::broker {

// With the real port, if port 0 was asked for.
struct open_listener {
    std::string name;
    address bound;
    address advertised;
    listener_security security;
    std::unique_ptr<listener> entrance;
};

using open_listeners = std::vector<open_listener>;

// `setting` is how the operator would choose another address.
result<std::unique_ptr<listener>> listen_for(network& net, const address& where, std::string_view setting);

result<open_listeners> open_all_listeners(network& net, const node_settings& settings);

// How Kafka's configs would describe them.
config_map listener_configs(const open_listeners& listeners);

}  // namespace ferry::broker
