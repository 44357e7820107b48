#pragma once

#include <map>
#include <string>

#include "base/async/event_loop.hpp"
#include "replicator/topics/topic_admin.hpp"

namespace ferry::replicator {

struct topic_order {
    new_topic topic;
    config_values essential_configs;  // What it gets instead, if the cluster refuses its configs.
};

struct rehearsed_topic {
    new_topic topic;
    topic_preview preview;
};

// Finds out, without creating anything, in which form the cluster would take each topic. A failure that
// cannot pass by itself explains which topic, settings and rights are needed.
task<by_topic<rehearsed_topic>> rehearse_creation(topic_admin& target,
                                                  std::map<std::string, topic_order> orders);

// Rehearses, then creates. A topic that another instance has just created counts as a failure that may pass.
task<by_topic<new_topic>> create_topics(topic_admin& target, std::map<std::string, topic_order> orders);

// Refreshes the view until each topic has at least that many partitions, for two seconds at most.
task<> await_partitions(event_loop& loop, topic_admin& target, std::map<std::string, std::int32_t> counts);

// 0 for a topic that the view lacks.
std::int32_t partition_count(const kafka::cluster_view& view, std::string_view topic);

}  // namespace ferry::replicator
