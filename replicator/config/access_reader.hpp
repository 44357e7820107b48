#pragma once

#include "base/config/node.hpp"
#include "replicator/config/access_settings.hpp"

namespace ferry::replicator {

// `tls`, `callers` and `insecure`, under `control` or `http`.
access_settings read_access(const config::node& at);

// Fails if other machines could give orders unchecked, or overhear a token, and nobody has said that they
// may.
result<> check_control_exposure(const address& listen, const access_settings& access);

}  // namespace ferry::replicator
