#pragma once

#include <string>

#include "kafka/security/key_store.hpp"
#include "kafka/security/settings.hpp"

// From the files that a `tls` map names to OpenSSL's objects. What takes settings blocks, and fails with
// `invalid`, naming the file.
namespace ferry::kafka {

// A key with its certificates. Empty if the settings name none.
result<key_store> read_identity(const tls_settings& settings);
// ca_file or ca_pem must be set.
result<certificate_list> read_trusted(const tls_settings& settings);

result<> load_identity(SSL_CTX& context, const tls_settings& settings);
result<> load_trusted(SSL_CTX& context, const tls_settings& settings);

// Changes when any of the files or passwords does.
std::string fingerprint_of_files(const tls_settings& settings);

// For gRPC, which reads nothing else. Empty where the settings name nothing.
struct pem_texts {
    std::string trusted;
    std::string certificates;
    std::string key;
};
result<pem_texts> read_as_pem(const tls_settings& settings);

// As RFC 2253 writes it: CN=ferry,O=Example
std::string subject_of(const X509& certificate);

}  // namespace ferry::kafka
