#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/io/address.hpp"
#include "kafka/security/settings.hpp"

namespace ferry::broker {

inline constexpr std::size_t voters_max = 9;

// How a node finds the others. Without voters it runs alone.
struct peer_settings {
    std::map<std::int32_t, address> voters;
    std::optional<address> listen;     // A voter's own entry by default.
    std::optional<address> advertise;  // For a node without a vote, if others cannot connect to `listen`.
    bool controller_only = false;

    // Each serves both ends of a connection.
    std::optional<kafka::tls_settings> tls;
    std::optional<kafka::sasl_settings> sasl;
    std::set<std::string, std::less<>> principals;  // Of the nodes.
};

}  // namespace ferry::broker
