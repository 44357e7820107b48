#pragma once

#include <string>

#include "base/error.hpp"
#include "replicator/config/settings.hpp"

namespace ferry::replicator {

enum class acl_purpose : std::uint8_t { mirroring, failover };

// A shell script of kafka-acls commands that grant ferry what the flows need. `failover` includes mirroring.
// Fails with `invalid` where the settings do not show ferry's principal.
result<std::string> acl_commands(const replicator_settings& settings, acl_purpose purpose);

}  // namespace ferry::replicator
