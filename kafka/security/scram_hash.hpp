#pragma once

#include <string>
#include <string_view>

#include <openssl/types.h>

#include "base/error.hpp"

// What SCRAM's client and server share (RFC 5802).
namespace ferry::kafka {

class scram_hash {
public:
    static scram_hash sha256();
    static scram_hash sha512();

    [[nodiscard]] std::size_t size() const;
    [[nodiscard]] std::string of(std::string_view text) const;
    [[nodiscard]] std::string hmac(std::string_view key, std::string_view text) const;
    [[nodiscard]] result<std::string> salted(std::string_view password, std::string_view salt,
                                             int iterations) const;

    [[nodiscard]] std::string client_key(std::string_view salted_password) const {
        return hmac(salted_password, "Client Key");
    }
    [[nodiscard]] std::string server_key(std::string_view salted_password) const {
        return hmac(salted_password, "Server Key");
    }

private:
    explicit scram_hash(const EVP_MD* digest) : digest_{digest} {}

    const EVP_MD* digest_;
};

// Turns a client key into its proof, and back. Both have the same size.
std::string masked_with(std::string key, std::string_view signature);

// Takes as long wherever they differ.
bool same_secret(std::string_view left, std::string_view right);

// Takes `name=value,` off the front. Empty if the message starts with something else.
std::string_view take_scram_attribute(std::string_view& message, char name);

}  // namespace ferry::kafka
