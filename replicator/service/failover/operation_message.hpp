#pragma once

#include "ferry/v1/failover.pb.h"
#include "replicator/status/failover_control.hpp"
#include "replicator/status/flow_status.hpp"

namespace ferry::replicator {

// `with_rows` adds the partitions and the groups.
v1::Operation operation_message(const operation_view& view, bool with_rows);
v1::VerifyResponse verification_message(const verification& so_far, bool is_done);
v1::WatchFlowsResponse flow_change_message(const flow_status& flow);

}  // namespace ferry::replicator
