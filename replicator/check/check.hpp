#pragma once

#include "base/io/environment.hpp"
#include "replicator/check/report.hpp"
#include "replicator/config/settings.hpp"

namespace ferry::replicator {

// What can be told without a connection.
check_report check_offline(const replicator_settings& settings);

// That, and what the clusters say. It changes nothing on them, and asks for no coordinator, since that
// makes a new cluster create its internal topics.
task<check_report> check_online(environment& env, const replicator_settings& settings);

}  // namespace ferry::replicator
