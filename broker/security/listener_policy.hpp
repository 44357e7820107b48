#pragma once

#include <map>

#include "broker/security/sasl/mechanism.hpp"
#include "kafka/security/tls_server.hpp"

namespace ferry::broker {

inline constexpr std::string_view default_listener_name = "PLAINTEXT";

// What one listener asks of its clients.
struct listener_policy {
    std::string name{default_listener_name};
    std::shared_ptr<kafka::tls_server> tls;                          // Null for plain text.
    std::map<std::string, sasl_mechanism*, std::less<>> mechanisms;  // By Kafka's names. None: no SASL.
    std::optional<duration> session_lifetime;
    bool has_quotas = true;
};

}  // namespace ferry::broker
