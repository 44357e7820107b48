#include "replicator/lane/lane_report.hpp"

#include <algorithm>

#include "replicator/lane/lane_context.hpp"

namespace ferry::replicator {
namespace {

// Offsets that were counted longer ago than this are no longer known.
constexpr duration source_ends_lifetime = 10s;

void add_lag(partition_status& status, const lane_partition& partition, source_offset position,
             wall_time now) {
    const std::optional<source_ends> ends = partition.lag.ends();
    if (ends) {
        status.source_end = ends->high_watermark.value;
    }
    if (ends && now - ends->time < source_ends_lifetime) {
        status.lag_records = std::max<std::int64_t>(ends->last_stable - position, 0);
        status.blocked_records = std::max<std::int64_t>(ends->high_watermark - ends->last_stable, 0);
        status.blocking_producer_id = partition.blocking_producer_id;
        const std::optional<source_ends>& first = partition.first_blocked;
        const bool is_stuck = first && first->last_stable == ends->last_stable;
        status.blocked_seconds = is_stuck ? std::max(to_seconds(ends->time - first->time), 0.0) : 0;
    }
    status.lag_seconds = partition.lag.lag_seconds(now);
    if (partition.topic != nullptr && partition.topic->retention) {
        status.retention_headroom_seconds = partition.lag.headroom_seconds(*partition.topic->retention, now);
    }
}

partition_status status_of(const lane_context& lane, const lane_partition& partition, instant now,
                           wall_time wall_now) {
    partition_status status{
        .topic = partition.source.topic,
        .target_topic = partition.target.topic,
        .partition = partition.source.partition,
        .lane = lane.index,
        .paused = partition.paused,
        .copied_records = partition.copied_records,
        .copied_bytes = partition.copied_bytes,
        .reencoded_records = partition.reencoded_records,
        .filtered_records = partition.filtered_records,
        .dead_letters = partition.dead_letters,
    };

    status.recent = {partition.age_at_read.read(now), partition.latency.read(now),
                     partition.bytes.read(now).weight_per_second};
    if (partition.halted) {
        status.halted = partition.halted->shown;
    }
    const checkpoint::partition_record* record = lane.record_of(partition);
    if (record == nullptr) {
        return status;
    }
    status.position = record->position.value;
    status.lost_records = record->lost_records;
    status.incident_counts = record->incident_counts;
    if (record->held) {
        status.halted = {record->held->why, record->held->explanation, record->held->since};
    }
    if (!record->source_deleted) {
        add_lag(status, partition, record->position, wall_now);
    }
    return status;
}

}  // namespace

std::size_t partitions_in(const std::vector<lane_report>& reports) {
    std::size_t count = 0;
    for (const lane_report& report : reports) {
        count += report.partitions.size();
    }
    return count;
}

lane_report report_on(const lane_context& lane, bool has_read_journal) {
    lane_report report{
        .lane = {lane.index, lane.producer.transactional_id().value_or(""), lane.problem},
        .has_read_journal = has_read_journal,
        .incidents = {lane.state().incidents().begin(), lane.state().incidents().end()},
        .notices = {lane.notices.begin(), lane.notices.end()},
    };
    for (const std::string& topic : lane.schemas.topics_with_strange_ids()) {
        report.notices.push_back(
            fmt::format("Values in {} start like a schema's id that the registry of {} lacks, and pass "
                        "unchanged. If they have no schemas, leave the topic out of `schemas.topics`.",
                        topic, lane.flow.source.alias));
    }
    const instant now = lane.loop().now();
    const wall_time wall_now = lane.loop().wall_now();
    report.partitions.reserve(lane.partitions.size());
    for (const auto& [name, partition] : lane.partitions) {
        if (!lane.plan->left_out.contains(name.topic) &&
            (partition.topic != nullptr || lane.record_of(partition) != nullptr)) {
            report.partitions.push_back(status_of(lane, partition, now, wall_now));
        }
    }
    return report;
}

}  // namespace ferry::replicator
