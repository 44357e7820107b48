#pragma once

#include <string>

#include "checkpoint/lane_state.hpp"
#include "kafka/client/leader_queries.hpp"

namespace ferry::checkpoint {

// How far each partition of a flow is copied, by the source's names. It waits a moment for a commit that is
// under way.
task<result<kafka::by_partition<partition_record>>> read_present_records(kafka::cluster& target,
                                                                         std::string journal_topic,
                                                                         std::int32_t lanes);

}  // namespace ferry::checkpoint
