#pragma once

#include "base/system/system_environment.hpp"
#include "broker/node/node.hpp"

namespace ferry::cli {

// Readies this process for that many brokers, and gives what each of them may use.
broker::process_facts prepare_for_brokers(const system_environment& system, std::size_t count);

}  // namespace ferry::cli
