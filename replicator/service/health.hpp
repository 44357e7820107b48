#pragma once

#include <span>

#include "base/http/server.hpp"
#include "replicator/status/flow_status.hpp"

namespace ferry::replicator {

// It does all that it was told to.
bool is_healthy(flow_state state);
// It has both clusters and can commit, although some partition may be halted.
bool is_ready(flow_state state);

// 200 if every flow passes, else 503, with a line for each flow.
http::response health_page(std::span<const flow_status> flows, bool (*passes)(flow_state));

}  // namespace ferry::replicator
