#pragma once

#include <string>
#include <vector>

#include "base/io/address.hpp"
#include "replicator/config/settings.hpp"
#include "replicator/status/flow_status.hpp"

// What the demo prints.
namespace ferry::cli {

struct demo_addresses {
    std::vector<std::pair<std::string, std::vector<address>>> regions;
    address control;
    address pages;
    std::vector<std::string> broker_pages;
    std::vector<std::string> notes;  // Which ports were busy.
};

std::string demo_introduction(const demo_addresses& where,
                              const std::vector<replicator::flow_settings>& flows,
                              const std::string& program);

std::string demo_progress(const replicator::flow_status& flow, std::int64_t orders_written);

}  // namespace ferry::cli
