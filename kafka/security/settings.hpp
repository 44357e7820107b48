#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/config/secret.hpp"

// docs/security.md describes each setting.
namespace ferry::kafka {

// Stores may be PEM, PKCS#12 or JKS.
struct tls_settings {
    std::string ca_file;  // A store. Empty: the system's roots.
    config::secret ca_password;
    // This side's identity is either these two PEM files, or a key store.
    std::string certificate_file;
    std::string key_file;
    config::secret key_password;
    std::string keystore_file;
    config::secret keystore_password;
    bool verify_hostname = true;
    // For a client: PEM text in place of the file of the same name.
    config::secret ca_pem;
    config::secret certificate_pem;
    config::secret key_pem;

    [[nodiscard]] bool has_identity() const {
        return !certificate_file.empty() || !key_file.empty() || !keystore_file.empty() || !key_pem.empty();
    }

    friend bool operator==(const tls_settings&, const tls_settings&) = default;
};

// How to reach a schema registry.
struct registry_access {
    std::vector<std::string> urls;  // Of one registry's servers.
    tls_settings tls;
    std::string username;
    config::secret password;
    config::secret token;

    friend bool operator==(const registry_access&, const registry_access&) = default;
};

enum class sasl_mechanism : std::uint8_t {
    plain,
    scram_sha_256,
    scram_sha_512,
    oauthbearer,
    gssapi,
    aws_msk_iam,
};

// Either a token, or the client credentials that get one.
struct oauth_settings {
    config::secret token;
    std::string token_url;
    std::string client_id;
    config::secret client_secret;
    std::string scope;
    std::string audience;
    std::string ca_file;  // For token_url.
    std::map<std::string, std::string> extensions;

    friend bool operator==(const oauth_settings&, const oauth_settings&) = default;
};

struct kerberos_settings {
    std::string service_name = "kafka";
    std::string principal;    // Empty: the first in the keytab, or the ticket cache's.
    std::string keytab_file;  // Empty: the ticket cache, which somebody else keeps filled.

    friend bool operator==(const kerberos_settings&, const kerberos_settings&) = default;
};

// What is empty comes from AWS's environment variables.
struct aws_settings {
    std::string region;
    std::string credentials_file;
    std::string profile;
    std::string web_identity_token_file;
    std::string role_arn;
    std::string sts_url;
    std::vector<std::string> credentials_command;

    friend bool operator==(const aws_settings&, const aws_settings&) = default;
};

struct sasl_settings {
    sasl_mechanism mechanism = sasl_mechanism::plain;
    std::string username;
    config::secret password;
    oauth_settings oauth;
    kerberos_settings kerberos;
    aws_settings aws;

    friend bool operator==(const sasl_settings&, const sasl_settings&) = default;
};

}  // namespace ferry::kafka
