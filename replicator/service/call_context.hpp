#pragma once

#include <string>

#include "replicator/service/flow_set.hpp"

namespace ferry::replicator {

// What a call's handler knows besides its request.
struct call_context {
    event_loop& loop;
    flow_set& flows;
    std::string caller;
    instant deadline;
};

}  // namespace ferry::replicator
