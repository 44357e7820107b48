#pragma once

#include "tests/simulation/scenario/clients/applications.hpp"
#include "tests/simulation/scenario/clients/observer.hpp"

namespace ferry::simulation {

// Brings about the plan's change of history, on east or on west. No other fault may be under way.
task<> change_history(stage& scene, observer& clients, applications& workload);

}  // namespace ferry::simulation
