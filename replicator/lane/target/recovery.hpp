#pragma once

#include "replicator/lane/lane_context.hpp"

namespace ferry::replicator {

// The one answer to a start, a crash and every doubt: fence all earlier epochs, then read what the journal
// says. Afterwards the lane's chain is the truth, and nothing else that it remembers counts.
task<result<>> recover(lane_context& lane);

}  // namespace ferry::replicator
