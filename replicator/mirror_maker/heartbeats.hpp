#pragma once

#include <map>
#include <string>
#include <vector>

#include "kafka/client/cluster.hpp"
#include "replicator/config/settings.hpp"

namespace ferry::replicator {

// Writes MirrorMaker 2's heartbeats. It has its own clients, so it never holds up a record.
class heartbeats {
public:
    heartbeats(environment& env, flow_settings flow)
        : flow_{std::move(flow)}, source_{env, flow_.source}, target_{env, flow_.target} {}

    // Runs for ever.
    task<> run();
    // Why the last ones were not written.
    [[nodiscard]] std::vector<std::string> report() const;

private:
    task<> beat(kafka::cluster& into, std::string from_alias, std::string to_alias);

    const flow_settings flow_;
    kafka::cluster source_;
    kafka::cluster target_;
    std::map<std::string, std::string> problems_;  // By cluster.
};

}  // namespace ferry::replicator
