#pragma once

#include "base/system/system_environment.hpp"

namespace ferry::cli {

// Runs two brokers, a flow between them and traffic until a signal comes. All of it is in this process, so
// nothing is left running however that ends.
task<result<>> run_demo(system_environment& system, std::string data_directory, std::string program);

}  // namespace ferry::cli
