#include "replicator/service/status_message.hpp"

#include <algorithm>
#include <cmath>

#include <google/protobuf/util/time_util.h>

#include "base/text/printable.hpp"

// Every text passes through printable(): it may come from a cluster, and protobuf demands valid UTF-8.
namespace ferry::replicator {
namespace {

google::protobuf::Timestamp timestamp_of(wall_time moment) {
    return google::protobuf::util::TimeUtil::MillisecondsToTimestamp(to_millis(moment));
}

void fill(v1::ClusterStatus& out, const cluster_status& cluster) {
    out.set_alias(printable(cluster.alias));
    if (cluster.cluster_id) {
        out.set_cluster_id(printable(*cluster.cluster_id));
    }
    if (cluster.problem) {
        out.set_problem(printable(*cluster.problem));
    }
}

void fill(v1::LaneStatus& out, const lane_status& lane) {
    out.set_index(lane.index);
    out.set_transactional_id(printable(lane.transactional_id));
    out.set_here(lane.is_here);
    if (!lane.instance.empty()) {
        out.set_instance(printable(lane.instance));
    }
    if (lane.problem) {
        out.set_problem(printable(*lane.problem));
    }
}

void fill_progress(v1::PartitionStatus& out, const partition_status& partition) {
    const auto set_known = [&out](auto setter, const auto& value) {
        if (value) {
            (out.*setter)(*value);
        }
    };
    using message = v1::PartitionStatus;
    set_known(&message::set_position, partition.position);
    set_known(&message::set_source_end, partition.source_end);
    set_known(&message::set_lag_records, partition.lag_records);
    set_known(&message::set_lag_seconds, partition.lag_seconds);
    set_known(&message::set_blocked_records, partition.blocked_records);
    set_known(&message::set_blocked_seconds, partition.blocked_seconds);
    set_known(&message::set_blocking_producer_id, partition.blocking_producer_id);
    if (std::isinf(partition.retention_headroom_seconds.value_or(0))) {
        out.set_safe_from_retention(true);
    } else {
        set_known(&message::set_retention_headroom_seconds, partition.retention_headroom_seconds);
    }
    out.set_copied_records(partition.copied_records);
    out.set_copied_bytes(partition.copied_bytes);
    out.set_reencoded_records(partition.reencoded_records);
    out.set_filtered_records(partition.filtered_records);
    out.set_dead_letters(partition.dead_letters);
    out.set_lost_records(partition.lost_records);
}

void fill(v1::PartitionStatus& out, const partition_status& partition) {
    out.set_topic(printable(partition.topic));
    out.set_target_topic(printable(partition.target_topic));
    out.set_partition(partition.partition);
    out.set_lane(partition.lane);
    out.set_paused(partition.paused);
    if (partition.halted) {
        v1::Halt& halted = *out.mutable_halted();
        halted.set_cause(std::string{name_of(partition.halted->why)});
        halted.set_explanation(printable(partition.halted->explanation));
        *halted.mutable_since() = timestamp_of(partition.halted->since);
    }
    fill_progress(out, partition);
}

void fill(v1::BlockedTopic& out, const blocked_topic& topic) {
    out.set_topic(printable(topic.topic));
    out.set_explanation(printable(topic.explanation));
}

void fill(v1::Incident& out, const incident& event) {
    out.set_cause(std::string{name_of(event.why)});
    out.set_topic(printable(event.topic));
    out.set_partition(event.partition);
    *out.mutable_noticed() = timestamp_of(event.noticed);
    out.set_first_offset(event.first_offset);
    out.set_end_offset(event.end_offset);
    out.set_lost_records(event.lost_records);
    out.set_explanation(printable(event.explanation));
}

void fill(v1::GroupStatus& out, const group_status& group) {
    out = group_message(group);
}

void fill(v1::FailoverTopic& out, const failover_topic& topic) {
    out.set_topic(printable(topic.topic));
    out.set_operation(printable(topic.operation));
    out.set_failed_over(topic.is_failed_over);
    out.set_fence(topic.fence);
    if (topic.stranded_records) {
        out.set_stranded_records(*topic.stranded_records);
    }
    if (topic.stranded_headroom_seconds && std::isfinite(*topic.stranded_headroom_seconds)) {
        out.set_stranded_headroom_seconds(*topic.stranded_headroom_seconds);
    }
}

void fill(v1::OperationSummary& out, const operation_summary& operation) {
    out.set_id(printable(operation.id));
    out.set_kind(operation.kind);
    out.set_state(operation.state);
    out.set_active(operation.is_active);
    *out.mutable_asked() = timestamp_of(operation.asked);
    out.set_caller(printable(operation.caller));
    out.set_detail(printable(operation.detail));
}

void fill(std::string& out, const std::string& text) {
    out = printable(text);
}

template <class Repeated, class Item>
void fill_all(Repeated* out, const std::vector<Item>& items) {
    for (const Item& item : items) {
        fill(*out->Add(), item);
    }
}

// A flow without partitions has no lag to tell, which is not the same as none.
void fill_total_lag(v1::FlowStatus& out) {
    total_lag lag;
    for (const v1::PartitionStatus& partition : out.partitions()) {
        lag.add(partition);
    }
    if (lag.seconds && !out.partitions().empty()) {
        out.set_lag_seconds(*lag.seconds);
    }
    if (lag.records && !out.partitions().empty()) {
        out.set_lag_records(*lag.records);
    }
}

void fill(v1::FlowStatus& out, const flow_status& flow) {
    out.set_name(printable(flow.name));
    out.set_state(std::string{name_of(flow.state)});
    if (flow.problem) {
        out.set_problem(printable(*flow.problem));
    }
    out.set_delivery(flow.delivery);
    fill(*out.mutable_source(), flow.source);
    fill(*out.mutable_target(), flow.target);
    fill_all(out.mutable_lanes(), flow.lanes);
    fill_all(out.mutable_partitions(), flow.partitions);
    fill_all(out.mutable_blocked_topics(), flow.blocked_topics);
    fill_all(out.mutable_incidents(), flow.incidents);
    fill_all(out.mutable_notices(), flow.notices);
    if (flow.config_problem) {
        out.add_notices(printable("The configuration was not reloaded: " + *flow.config_problem));
    }
    fill_all(out.mutable_groups(), flow.groups);
    v1::FailoverStatus& failover = *out.mutable_failover();
    fill_all(failover.mutable_topics(), flow.failover.topics);
    fill_all(failover.mutable_operations(), flow.failover.operations);
    fill_all(failover.mutable_next_steps(), flow.failover.next_steps);
    out.set_instance(printable(flow.instance));
    out.set_complete(flow.is_complete);
    if (flow.is_complete) {
        fill_total_lag(out);
    }
}

}  // namespace

void total_lag::add(const v1::PartitionStatus& partition) {
    seconds = seconds && partition.has_lag_seconds()
                  ? std::optional{std::max(*seconds, partition.lag_seconds())}
                  : std::nullopt;
    records = records && partition.has_lag_records() ? std::optional{*records + partition.lag_records()}
                                                     : std::nullopt;
}

v1::GroupStatus group_message(const group_status& group) {
    v1::GroupStatus out;
    out.set_name(printable(group.name));
    out.set_state(std::string{name_of(group.state)});
    if (!group.explanation.empty()) {
        out.set_explanation(printable(group.explanation));
    }
    out.set_partitions(group.partitions);
    if (group.source_lag_records) {
        out.set_source_lag_records(*group.source_lag_records);
    }
    if (group.target_lag_records) {
        out.set_target_lag_records(*group.target_lag_records);
    }
    out.set_reread_at_most(group.reread_at_most);
    if (group.checkpoint_age_seconds) {
        out.set_checkpoint_age_seconds(*group.checkpoint_age_seconds);
    }
    return out;
}

v1::GetStatusResponse status_message(std::span<const flow_status> flows) {
    v1::GetStatusResponse message;
    for (const flow_status& flow : flows) {
        fill(*message.add_flows(), flow);
    }
    return message;
}

}  // namespace ferry::replicator
