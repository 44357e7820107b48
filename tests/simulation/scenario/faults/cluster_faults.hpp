#pragma once

#include "tests/simulation/scenario/clients/observer.hpp"

namespace ferry::simulation {

// What can befall only a cluster.

// Parts some nodes of a region from the others. Clients still reach them all.
task<> split_cluster(stage& scene);
// Blocks the links of some nodes one by one, and frees them in another order.
task<> clog_links(stage& scene);
// Leaves the broker down, and with the metadata alone.
void lose_logs(service& broker);
task<> elect_preferred_leaders(stage& scene, observer& clients);
// Of any topic, the coordinators' too. Some are cancelled.
task<> reassign_a_partition(stage& scene, observer& clients);

}  // namespace ferry::simulation
