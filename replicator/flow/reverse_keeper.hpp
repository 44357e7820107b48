#pragma once

#include "replicator/flow/supervisor.hpp"
#include "replicator/status/flow_control.hpp"

namespace ferry::replicator {

// Runs a flow's derived reverse flow, from its first failover on. Either journal says that there is one, so
// it survives restarts and reloads, and is there for a forced failover when only one cluster is left.
class reverse_keeper {
public:
    reverse_keeper(environment& env, const supervisor& forward, std::string instance_name);

    // Null until it is needed.
    [[nodiscard]] const std::shared_ptr<flow_control>& flow() const { return flow_; }
    task<> stop(instant deadline);

private:
    task<> keep();
    [[nodiscard]] bool is_needed(const inbound_flow* journal) const;

    environment& env_;
    const supervisor& forward_;
    std::string instance_name_;
    std::shared_ptr<flow_control> flow_;
    task_group duty_;
};

}  // namespace ferry::replicator
