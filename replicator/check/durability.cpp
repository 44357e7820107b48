#include "replicator/check/durability.hpp"

#include <utility>

#include <fmt/core.h>

namespace ferry::replicator {

std::vector<std::string> durability_weaknesses(std::optional<std::int64_t> replicas,
                                               const topic_configs& configs) {
    std::vector<std::string> found;
    const auto in_sync = configs.number(config_key::min_in_sync);
    if (replicas && in_sync && *replicas < *in_sync) {
        found.push_back(
            fmt::format("the replication factor of {} is below min.insync.replicas of {}, so "
                        "writes may be refused; add replicas, or lower the minimum",
                        *replicas, *in_sync));
    } else if (replicas == 1) {
        found.emplace_back("with one replica, a lost disk loses the records; use a replication factor of 3");
    } else if (replicas > 1 && in_sync == 1) {
        found.emplace_back(
            "with min.insync.replicas=1, a write can be acknowledged by one broker alone; set "
            "it to 2");
    }
    if (configs.text(config_key::unclean_election) == "true") {
        found.emplace_back(
            "with unclean.leader.election.enable=true, an election can drop committed records");
    }
    return found;
}

std::optional<finding> judge_internal_topic(const topic_configs& broker, const char* replicas_key,
                                            bool exists, std::size_t brokers) {
    const auto replicas = broker.number(replicas_key);
    if (!exists && replicas && std::cmp_greater(*replicas, brokers)) {
        return finding{verdict::problem,
                       fmt::format("the target's {} is {}, but only {} of its brokers are up, so it cannot "
                                   "create that internal topic; lower the setting, or add brokers",
                                   replicas_key, *replicas, brokers)};
    }
    if (replicas == 1 && brokers > 1) {
        return finding{
            verdict::warning,
            fmt::format("the target's {} is 1, so the loss of one broker can stop the flow", replicas_key)};
    }
    return std::nullopt;
}

}  // namespace ferry::replicator
