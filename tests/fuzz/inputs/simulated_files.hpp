#pragma once

#include "tests/simulation/scenario/run.hpp"

namespace ferry::fuzz {

// A broker's files after compaction, a forced failover, a rescue and a failback.
inline std::map<std::string, std::string> simulated_files() {
    const simulation::plan story{.seed = 1,
                                 .keeps_names = true,
                                 .partitions = 2,
                                 .commit_interval = 500ms,
                                 .request_timeout = 2s,
                                 .wan_delay = 1ms,
                                 .segment_bytes = 2048,
                                 .traits = {simulation::trait::compacted},
                                 .episodes = {simulation::episode::forced},
                                 .faults = {simulation::fault_kind::restart},
                                 .fault_time = 5s};
    return files_after(story, "west");
}

}  // namespace ferry::fuzz
