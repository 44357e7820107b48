#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include <openssl/ssl.h>

#include "base/io/network.hpp"

namespace ferry::test {

struct pem_files {
    std::string certificate;
    std::string key;
};

struct certificate_plan {
    std::string names = "DNS:broker.test,IP:10.0.0.1";
    long seconds_left = 3600;
    std::string key_password;
};

// Writes STEM.pem, which signs itself, and STEM.key.
pem_files make_identity(const std::filesystem::path& stem, const certificate_plan& plan = {});

// A TLS server inside a stream. It sends back whatever it receives, and hangs up when it has nothing to send.
class tls_echo final : public stream {
public:
    // With `trusted_clients`, it demands a certificate from that file.
    explicit tls_echo(const pem_files& identity, const std::string& trusted_clients = {});

    task<result<std::size_t>> read_some(byte_span into) override;
    task<result<>> write(std::span<const byte_view> pieces) override;
    [[nodiscard]] address peer() const override { return {}; }

    [[nodiscard]] SSL* session() const { return session_.get(); }

private:
    std::unique_ptr<SSL, decltype(&SSL_free)> session_{nullptr, SSL_free};
};

}  // namespace ferry::test
