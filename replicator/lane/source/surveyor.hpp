#pragma once

#include "replicator/lane/lane_context.hpp"

namespace ferry::replicator {

// Keeps the lag true for partitions that no fetch reports on: paused and halted ones, and all of them while
// the target is down. It also names the source transactions that hold partitions back. It runs for ever.
task<> survey_source(lane_context& lane);

}  // namespace ferry::replicator
