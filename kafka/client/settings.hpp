#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/io/address.hpp"
#include "base/time.hpp"
#include "kafka/security/settings.hpp"

namespace ferry::kafka {

// How to reach one cluster.
struct cluster_settings {
    std::string alias;
    std::vector<address> bootstrap;
    std::optional<tls_settings> tls;
    std::optional<sasl_settings> sasl;
    std::string principal;  // See principal_of.
    // From the address that a broker advertises to one that reaches it, for NAT and private links.
    std::map<address, address> address_map;
    std::string client_id = "ferry";
    std::string rack;  // Ours. Records are then fetched from a replica in it, if the leader names one.
    duration connect_timeout = 10s;
    duration request_timeout = 30s;
    std::optional<registry_access> registry;  // Where the schemas of its records are.

    friend bool operator==(const cluster_settings&, const cluster_settings&) = default;
};

}  // namespace ferry::kafka
