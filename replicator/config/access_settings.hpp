#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kafka/security/settings.hpp"

namespace ferry::replicator {

// Each includes those before it.
enum class caller_role : std::uint8_t { read, operate };

constexpr std::string_view name_of(caller_role role) {
    return role == caller_role::read ? "read" : "operate";
}

// Nothing slows a caller that guesses.
inline constexpr std::size_t token_length_min = 16;

// Known by a bearer token, or by the subject of a client certificate.
struct known_caller {
    std::string name;
    caller_role role = caller_role::read;
    config::secret token;
    std::string subject;

    friend bool operator==(const known_caller&, const known_caller&) = default;
};

// Who may use one of ferry's own listeners.
struct access_settings {
    std::optional<kafka::tls_settings> tls;  // Its CA is the one that issues the callers' certificates.
    std::vector<known_caller> callers;       // Empty: anybody may do anything.
    bool insecure = false;

    friend bool operator==(const access_settings&, const access_settings&) = default;
};

}  // namespace ferry::replicator
