#pragma once

#include <optional>
#include <string>

#include "base/async/task.hpp"
#include "base/error.hpp"
#include "replicator/status/flow_status.hpp"

namespace ferry::replicator {

// A running flow as its operators see it. Call it on the loop that started the flow.
class flow_control {
public:
    virtual ~flow_control() = default;

    [[nodiscard]] virtual const std::string& name() const = 0;
    // Answers from memory, whatever state the clusters are in.
    virtual task<flow_status> status() = 0;

    // The whole flow, or one source topic. Both end once the journal holds the decision, so that it lasts
    // and other instances follow it. Resuming also lets partitions go on that were halted for a decision.
    virtual task<result<>> pause(std::optional<std::string> topic) = 0;
    virtual task<result<>> resume(std::optional<std::string> topic) = 0;

    // Commits what is under way and gives up the lanes. Ends by the deadline, whatever the clusters do.
    virtual task<> stop(instant deadline) = 0;
};

}  // namespace ferry::replicator
