#pragma once

#include <functional>

#include "replicator/failover/failover_context.hpp"
#include "replicator/status/verification.hpp"

namespace ferry::replicator {

// Reads what the flow has copied on both sides, one partition after another, and compares it.
task<result<verification>> verify_copies(failover_context& context, verify_order order,
                                         std::function<bool(const verification&)> report);

}  // namespace ferry::replicator
