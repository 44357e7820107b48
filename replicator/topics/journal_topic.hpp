#pragma once

#include <cstdint>
#include <string>

#include "replicator/config/settings.hpp"
#include "replicator/topics/topic_creation.hpp"

// What the topic that holds a flow's journal must be like.
namespace ferry::replicator {

topic_order journal_order(const flow_settings& flow, std::int32_t partitions);

// Fails with `invalid` if the broker could drop records of it.
result<> check_journal_configs(const flow_settings& flow, const topic_configs& configs);

}  // namespace ferry::replicator
