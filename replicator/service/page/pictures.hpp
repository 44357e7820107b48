#pragma once

#include "ferry/v1/replicator.pb.h"
#include "replicator/service/page/lag_history.hpp"
#include "replicator/service/page/markup.hpp"

// The status page's drawings, as inline SVG that its style sheet colours.
namespace ferry::replicator {

// The style sheet's class for the state of a flow, a group or an operation: good, warn, bad or idle.
std::string_view tone_of(std::string_view state);

// The clusters, with an arrow for each flow.
markup topology_picture(const v1::GetStatusResponse& status);

// The line has a gap where the lag was not known.
markup lag_chart(const std::deque<lag_sample>& samples);

}  // namespace ferry::replicator
