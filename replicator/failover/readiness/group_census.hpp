#pragma once

#include "kafka/client/group_queries.hpp"
#include "replicator/failover/failover_context.hpp"

namespace ferry::replicator {

struct counted_group {
    kafka::listed_group listed;
    kafka::group_offsets offsets;
};

using group_census = std::map<std::string, counted_group>;

// The groups on a cluster that the flow's patterns select, with their offsets.
task<result<group_census>> take_census(kafka::cluster& cluster, const flow_settings& flow,
                                       bool stable_only = true);
// Those that the patterns leave out, as far as ferry may read them.
task<group_census> count_unselected(kafka::cluster& cluster, const flow_settings& flow);

// The source's topics whose offsets move with these: themselves, and with prefixed names the opposite flow's
// copies of them.
std::set<std::string> topics_with_offsets(const failover_context& context, const scoped_topics& topics);
// Keeps the groups that have offsets in those.
group_census readers_of(group_census census, const std::set<std::string>& topics);

}  // namespace ferry::replicator
