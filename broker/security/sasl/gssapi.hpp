#pragma once

#include "base/async/event_loop.hpp"
#include "broker/security/sasl/mechanism.hpp"

namespace ferry::broker {

struct kerberos_settings {
    std::string keytab;
    std::string service = "kafka";  // Tickets for this service on any host in the keytab are taken.
};

// Kafka's default rule: "ann/host@REALM" is "ann" in the broker's realm. Any other keeps its whole name.
std::string kerberos_user_name(std::string_view client, std::string_view broker);

// RFC 4752, without a security layer. The keytab is checked now, and read again for each login.
result<std::unique_ptr<sasl_mechanism>> make_gssapi(event_loop& loop, kerberos_settings settings);

}  // namespace ferry::broker
