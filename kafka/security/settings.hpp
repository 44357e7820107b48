#pragma once

#include <cstdint>
#include <string>

namespace ferry::kafka {

// The files are PEM.
struct tls_settings {
    std::string ca_file;           // Empty: the system's roots.
    std::string certificate_file;  // With key_file, for a cluster that asks for a client certificate.
    std::string key_file;
    std::string key_password;
    bool verify_hostname = true;

    friend bool operator==(const tls_settings&, const tls_settings&) = default;
};

enum class sasl_mechanism : std::uint8_t { plain, scram_sha_256, scram_sha_512 };

struct sasl_settings {
    sasl_mechanism mechanism = sasl_mechanism::plain;
    std::string username;
    std::string password;

    friend bool operator==(const sasl_settings&, const sasl_settings&) = default;
};

}  // namespace ferry::kafka
