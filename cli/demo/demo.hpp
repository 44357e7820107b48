#pragma once

#include "base/system/system_environment.hpp"
#include "replicator/config/settings.hpp"

namespace ferry::cli {

struct demo_plan {
    replicator::replicator_settings topology;
    duration wan_round_trip{};
    std::string data_directory;
    std::string program;
    bool is_tour = false;
    int brokers = 1;  // In each region.
};

// Runs the brokers of each region, the flows between them and traffic until a signal comes or the tour ends.
// All of it is in this process, so nothing is left running however that ends.
task<result<>> run_demo(system_environment& system, demo_plan plan);

}  // namespace ferry::cli
