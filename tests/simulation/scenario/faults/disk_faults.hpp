#pragma once

#include "tests/simulation/scenario/stage.hpp"

// Each takes a broker that runs, and leaves it down.
namespace ferry::simulation {

task<> cut_power(stage& scene, service& broker);
// A power cut that keeps a later unsynced page and not an earlier one. The broker takes that for damage, and
// an operator then cuts the file as its message says.
task<> lose_pages(stage& scene, service& broker);
// A flipped bit in a topic's log, until an operator restores the file.
task<> damage_a_batch(stage& scene, service& broker);
// As Kafka 4.4.0 does to a partition without a leader: a transaction ends, and one marker is never written.
task<> lose_a_marker(stage& scene, service& broker);

}  // namespace ferry::simulation
