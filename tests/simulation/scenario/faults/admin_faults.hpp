#pragma once

#include "tests/simulation/scenario/clients/observer.hpp"

// What retention, a colleague or a topic operator does through Kafka's own requests.
namespace ferry::simulation {

// Copied or not, and often up to the middle of a batch.
task<> delete_source_records(stage& scene, observer& clients);
// Lets ferry trim its journal.
task<> delete_copied_records(stage& scene, observer& clients);
// For a while the copy takes only the smallest batches.
task<> refuse_records(stage& scene, observer& clients);
task<> revert_fences(stage& scene, observer& clients);

}  // namespace ferry::simulation
