#pragma once

#include "broker/security/oauth/key_source.hpp"
#include "broker/security/oauth/token.hpp"

namespace ferry::broker {

struct oauth_settings {
    key_source_settings keys;
    token_rules rules;
};

// OAUTHBEARER (RFC 7628).
std::unique_ptr<sasl_mechanism> make_oauth_bearer(environment& env, oauth_settings settings);

}  // namespace ferry::broker
