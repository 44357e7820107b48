#pragma once

#include <memory>
#include <string>
#include <vector>

#include <openssl/types.h>

#include "base/error.hpp"

namespace ferry::broker {

// A public key of a token's issuer.
struct signing_key {
    std::string id;
    std::string family;     // "RSA", or the name of a curve.
    std::string algorithm;  // Empty allows each one of the family.
    std::shared_ptr<EVP_PKEY> material;

    // False for an algorithm that is not for this key. So a token cannot choose "none", or an HMAC.
    [[nodiscard]] bool verifies(std::string_view claimed_algorithm, std::string_view text,
                                std::string_view signature) const;
};

inline constexpr std::size_t signing_keys_max = 100;

// Reads a JWKS (RFC 7517). Keys that are not for signatures, too weak or of an unknown type are left out.
result<std::vector<signing_key>> parse_key_set(std::string_view json);

}  // namespace ferry::broker
