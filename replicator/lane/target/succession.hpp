#pragma once

#include "replicator/lane/target/committer.hpp"

namespace ferry::replicator {

// Moves partitions after a raise of the number of lanes, before a term copies anything. A new lane waits
// until every older one has committed its release, and then adopts what they have released to it. So no
// partition is ever written by two lanes, wherever those run. It does nothing if the lane's journal already
// fits its layout.
task<result<>> follow_layout(lane_context& lane, committer& commits);

}  // namespace ferry::replicator
