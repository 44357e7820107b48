#pragma once

#include <optional>
#include <string>

#include "base/io/address.hpp"
#include "kafka/security/key_material.hpp"

namespace ferry::replicator {

// How a client of the control API secures its calls.
struct control_login {
    std::optional<kafka::tls_settings> tls;
    kafka::pem_texts certificates;  // What `tls` names.
    std::string server_name;        // In the server's certificate. Empty: the address's host.
    std::string token;
};

// Why a connection fails, which gRPC does not tell. It blocks, for one more attempt with our own TLS.
std::string diagnose_connection(const address& server, const control_login& login);

}  // namespace ferry::replicator
