#pragma once

#include <span>

#include "checkpoint/failover/events.hpp"
#include "replicator/config/settings.hpp"
#include "replicator/topics/topic_configs.hpp"

// Which fence a topic gets, and what it is made of. There is no I/O here.
namespace ferry::replicator {

struct fence_case {
    std::string topic;
    fence_choice choice{};
    bool ferry_writes = false;             // The reverse flow will write this very topic.
    std::optional<std::string> principal;  // Ferry's own, if it is known.
    // The cluster's entries on topics, or why ferry cannot fence with one.
    result<std::span<const kafka::acl>> acls;
    result<topic_configs> configs;  // Or why ferry cannot change them.
};

result<checkpoint::topic_fence> choose_fence(const fence_case& facts);

// Of the topic's own settings, those that a fence or a flow into it changes.
config_values settings_to_keep(const topic_configs& configs);

config_changes size_fence();
bool has_size_fence(const topic_configs& configs);
// Puts back each setting that still has the fence's value.
config_changes without_size_fence(const checkpoint::topic_fence& fence, const topic_configs& now);

}  // namespace ferry::replicator
