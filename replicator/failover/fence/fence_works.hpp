#pragma once

#include "kafka/client/cluster.hpp"
#include "replicator/failover/fence/fence_rules.hpp"
#include "replicator/topics/topic_admin.hpp"

// Fences on one cluster, whatever the journal says. Each call is safe to repeat, and passes over a topic that
// the cluster's view lacks.
namespace ferry::replicator {

using fence_list = std::vector<checkpoint::topic_fence>;

// Changes nothing. `ferry_writes` has an entry for each topic. The whole call fails if asking again may help.
task<result<by_topic<checkpoint::topic_fence>>> design_fences(kafka::cluster& cluster, fence_choice choice,
                                                              std::map<std::string, bool> ferry_writes);

task<result<>> raise_fences(kafka::cluster& cluster, fence_list fences);
task<result<>> take_down_fences(kafka::cluster& cluster, fence_list fences);
// Those of which some part is missing.
task<result<fence_list>> find_fallen(kafka::cluster& cluster, fence_list fences);

std::vector<std::string> names_of(const fence_list& fences);

}  // namespace ferry::replicator
