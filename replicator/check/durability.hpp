#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "replicator/check/report.hpp"
#include "replicator/topics/topic_configs.hpp"

namespace ferry::replicator {

// The ways in which a topic can lose records that it has acknowledged.
std::vector<std::string> durability_weaknesses(std::optional<std::int64_t> replicas,
                                               const topic_configs& configs);

inline constexpr auto transaction_log_replicas = "transaction.state.log.replication.factor";
inline constexpr auto offsets_log_replicas = "offsets.topic.replication.factor";

// Kafka creates its internal topic at the first use, and never if it has too few brokers for it.
std::optional<finding> judge_internal_topic(const topic_configs& broker, const char* replicas_key,
                                            bool exists, std::size_t brokers);

}  // namespace ferry::replicator
