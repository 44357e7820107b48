#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "kafka/client/cluster.hpp"
#include "replicator/topics/topic_configs.hpp"

// Ways to learn what ferry may do on a cluster without doing it.
namespace ferry::replicator {

// Kafka's numbers for its ACL operations.
enum class topic_right : std::uint8_t { read = 3, write = 4, remove = 6, alter = 7, alter_configs = 11 };

struct topic_rights {
    std::int32_t bits = 0;

    [[nodiscard]] bool has(topic_right right) const { return (bits >> static_cast<int>(right) & 1) != 0; }
};

// For those of the topics that exist, if the cluster tells.
task<std::map<std::string, topic_rights>> rights_on(kafka::cluster& cluster, std::vector<std::string> topics);

// Fails with `denied` without Read on the group.
task<result<>> probe_group(kafka::cluster& cluster, std::string group);

// Gives the topics, existing or not, on which Write is denied. Fails with `denied` without Write on the id,
// and with `unsupported` on a cluster that has no transactions.
task<result<std::set<std::string>>> probe_transaction(kafka::cluster& cluster, std::string transactional_id,
                                                      std::vector<std::string> topics);

// The settings of one broker, which need DescribeConfigs on the cluster.
task<result<topic_configs>> broker_configs(kafka::cluster& cluster, std::vector<std::string> keys);

}  // namespace ferry::replicator
