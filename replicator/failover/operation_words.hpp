#pragma once

#include "checkpoint/control_state.hpp"
#include "replicator/config/settings.hpp"
#include "replicator/status/failover_control.hpp"
#include "replicator/status/flow_status.hpp"

// What operators read about failovers: what each step does, where things stand, and what to do next.
namespace ferry::replicator {

operation_view view_of(const flow_settings& flow, const checkpoint::failover_state& state,
                       const checkpoint::shared_operation& subject);
failover_status summarise_failovers(const flow_settings& flow, const checkpoint::failover_state& state,
                                    wall_time now);

// What the flow's failed-over topics and fences still need of an operator.
std::vector<std::string> outstanding(const flow_settings& flow, const checkpoint::failover_state& state);

}  // namespace ferry::replicator
