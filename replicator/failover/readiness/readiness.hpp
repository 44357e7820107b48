#pragma once

#include "replicator/failover/failover_context.hpp"
#include "replicator/status/failover_control.hpp"

namespace ferry::replicator {

// The operation that an order would start, with what stands in its way and what it would cost. It changes
// nothing. It fails only if the order is wrong or the target cannot be read.
task<result<operation>> assess(failover_context& context, operation_order order);

// The source's topics that the operation stops, and that have partitions which it does not know. It needs a
// recent look at the source.
std::vector<std::string> outside_scope(const failover_context& context, const operation& subject);

// Where each partition stands, by the journal and the flow's status.
std::vector<partition_row> describe_partitions(const failover_context& context, const scoped_topics& topics,
                                               const flow_status& status);
// How far back from `now` the source's records may be missing on the target. Absent if nothing tells.
std::optional<duration> loss_window(const checkpoint::partition_rows& rows, wall_time now);

// Whether applications have written these promoted topics on the target, as a sentence.
task<result<std::optional<std::string>>> find_target_writes(failover_context& context, scoped_topics topics);

}  // namespace ferry::replicator
