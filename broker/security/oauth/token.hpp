#pragma once

#include <span>

#include "broker/security/oauth/signing_key.hpp"
#include "broker/security/sasl/mechanism.hpp"

namespace ferry::broker {

struct token_rules {
    std::string issuer;
    std::vector<std::string> audiences;  // A token must be for one of them.
    std::string subject_claim = "sub";
    duration clock_skew = 30s;
};

// Checks a signed JWT (RFC 7519). Fails with `not_found` if no key signed it, which newer keys may change.
result<sasl_login> verify_token(std::string_view token, std::span<const signing_key> keys,
                                const token_rules& rules, wall_time now);

}  // namespace ferry::broker
