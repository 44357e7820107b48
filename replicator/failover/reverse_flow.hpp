#pragma once

#include <set>

#include "checkpoint/control_state.hpp"
#include "replicator/config/settings.hpp"

namespace ferry::replicator {

// Added to a copy's name, for the side topic of a rescue.
inline constexpr std::string_view side_topic_suffix = ".stranded";

// The flow that a failover starts where the configuration has none in that direction. It copies only what
// is handed over to it. `refilled` are copies that must go back to a rebuilt source.
flow_settings reverse_of(const flow_settings& flow, const std::set<std::string>& refilled = {});

// The configured flow that would carry some of these topics back, or else the derived one.
checkpoint::reverse_flow choose_reverse(const flow_settings& flow,
                                        const std::vector<checkpoint::scoped_topic>& topics);

// Whether that flow's patterns select the topic that applications write on this flow's target.
bool carries_back(const flow_settings& flow, const checkpoint::reverse_flow& reverse,
                  const std::string& topic);

}  // namespace ferry::replicator
