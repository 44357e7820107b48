#pragma once

#include "cli/demo/demo_world.hpp"

namespace ferry::cli {

// Loses a region and gets it back, with ferry's own commands. Fails unless its count of the orders is right.
task<result<>> run_tour(environment& env, demo_world& world);

}  // namespace ferry::cli
