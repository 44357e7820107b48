#pragma once

#include <optional>
#include <string>

#include "kafka/client/settings.hpp"

namespace ferry::kafka {

// What the cluster's ACLs call ferry, such as User:ferry. Kafka has no request that tells, and the brokers
// map certificates, tokens and Kerberos names by rules of their own. For those, only the settings can say.
inline std::optional<std::string> principal_of(const cluster_settings& cluster) {
    if (!cluster.principal.empty()) {
        return cluster.principal;
    }
    if (cluster.sasl) {
        return cluster.sasl->username.empty() ? std::nullopt
                                              : std::optional{"User:" + cluster.sasl->username};
    }
    return cluster.tls && cluster.tls->has_identity() ? std::nullopt
                                                      : std::optional<std::string>{"User:ANONYMOUS"};
}

}  // namespace ferry::kafka
