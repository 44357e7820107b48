#pragma once

#include "tests/simulation/scenario/clients/observer.hpp"

namespace ferry::simulation {

// Waits until every replica of the region's data is in sync, and reads each as a client in its rack would.
task<> read_replicas(stage& scene, observer& clients, std::string region);

}  // namespace ferry::simulation
