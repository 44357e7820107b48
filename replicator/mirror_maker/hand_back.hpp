#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/async/task.hpp"
#include "base/io/environment.hpp"
#include "replicator/config/settings.hpp"

namespace ferry::replicator {

struct hand_back_order {
    std::optional<std::string> topic;  // Absent: the whole flow.
    bool dry_run = false;
};

// Retires the flow or the topic, and gives MirrorMaker 2 the positions that ferry has reached. It needs only
// the target, whether or not an instance is running, and can be repeated. It gives its steps in words.
task<result<std::vector<std::string>>> hand_back(environment& env, flow_settings flow, hand_back_order order);

}  // namespace ferry::replicator
