#pragma once

#include <set>

#include "base/config/node.hpp"
#include "broker/security/access/authorizer.hpp"
#include "broker/security/oauth/bearer.hpp"
#include "broker/security/sasl/gssapi.hpp"
#include "broker/security/sasl/plain.hpp"
#include "kafka/security/tls_server.hpp"

namespace ferry::broker {

struct listener_security {
    std::optional<kafka::tls_server_settings> tls;
    std::set<std::string> mechanisms;  // By Kafka's names.
    std::optional<duration> session_lifetime;

    // PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL.
    [[nodiscard]] std::string_view protocol() const;
};

// What all listeners share.
struct security_settings {
    plain_passwords users;
    std::optional<oauth_settings> oauth;
    std::optional<kerberos_settings> kerberos;
    std::optional<acl_settings> acls;
    std::string audit_file;
};

// `file` is the document's own path.
security_settings read_security_settings(const config::node& root, const std::string& file);
listener_security read_listener_security(const config::node& listener, const security_settings& shared);

}  // namespace ferry::broker
