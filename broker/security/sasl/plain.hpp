#pragma once

#include <map>

#include "base/async/event_loop.hpp"
#include "base/config/secret.hpp"
#include "broker/security/sasl/mechanism.hpp"

namespace ferry::broker {

using plain_passwords = std::map<std::string, config::secret, std::less<>>;

// RFC 4616.
std::unique_ptr<sasl_mechanism> make_plain(event_loop& loop, plain_passwords passwords);

}  // namespace ferry::broker
