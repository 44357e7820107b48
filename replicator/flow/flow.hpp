#pragma once

#include <memory>
#include <string>

#include "base/io/environment.hpp"
#include "replicator/config/settings.hpp"
#include "replicator/status/flow_control.hpp"

namespace ferry::replicator {

// The flow runs on `env`'s loop and on its lanes' threads, until it is stopped or destroyed. An instance that
// comes back under the same name gets its lanes back at once.
std::unique_ptr<flow_control> start_flow(environment& env, flow_settings settings,
                                         const std::string& instance_name);

}  // namespace ferry::replicator
