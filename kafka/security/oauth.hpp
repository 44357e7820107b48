#pragma once

#include "base/io/environment.hpp"
#include "kafka/security/settings.hpp"
#include "kafka/security/token_cache.hpp"

namespace ferry::kafka {

// The token that the settings give, or one for their client credentials (RFC 6749, section 4.4).
task<result<bearer_token>> obtain_oauth_token(environment& env, oauth_settings settings);

}  // namespace ferry::kafka
