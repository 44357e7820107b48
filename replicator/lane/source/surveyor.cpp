#include "replicator/lane/source/surveyor.hpp"

#include <algorithm>
#include <set>

#include "replicator/status/pacing.hpp"

namespace ferry::replicator {
namespace {

constexpr pacing survey_pace{1s, 2000, 5s};

// Offsets of another topic or cluster say nothing about the journal's position.
bool is_same_history(const lane_context& lane, const lane_partition& partition) {
    const checkpoint::partition_record* record = lane.record_of(partition);
    return record != nullptr && record->source_cluster_id == lane.source.view().cluster_id.value_or("") &&
           record->source_topic_id == route::to(lane.source.view(), partition.source).topic_id;
}

task<> survey_ends(lane_context& lane) {
    const wall_time began = lane.loop().wall_now();
    kafka::by_partition<std::int64_t> questions;
    std::set<std::string> topics;
    for (const auto& [name, partition] : lane.partitions) {
        if (const auto ends = partition.lag.ends();
            ends && began - ends->time <= survey_pace.among(lane.partitions.size())) {
            continue;
        }
        if (const checkpoint::partition_record* record = lane.record_of(partition);
            record != nullptr && !record->source_deleted) {
            questions[name] = kafka::latest_offset;
            topics.insert(name.topic);
        }
    }
    if (questions.empty() || !co_await lane.source.refresh({topics.begin(), topics.end()})) {
        co_return;
    }
    const auto stable =
        co_await kafka::list_offsets(lane.source, questions, kafka::isolation::read_committed);
    const auto ends =
        co_await kafka::list_offsets(lane.source, questions, kafka::isolation::read_uncommitted);
    for (const auto& [name, end] : ends) {
        lane_partition& partition = lane.partitions.at(name);
        // An end behind the position is a cut log, which is for the inspector to judge.
        if (end && stable.at(name) && is_same_history(lane, partition) &&
            *end >= lane.record_of(partition)->position.value) {
            partition.lag.observe({began, {*stable.at(name)}, {*end}});
        }
    }
}

// Only a transaction that outlasts a round is asked about.
task<> name_blockers(lane_context& lane) {
    std::vector<kafka::topic_partition> stuck;
    for (auto& [name, partition] : lane.partitions) {
        const auto ends = partition.lag.ends();
        const bool blocked = ends && ends->last_stable < ends->high_watermark;
        if (!blocked || !partition.first_blocked ||
            partition.first_blocked->last_stable != ends->last_stable) {
            partition.first_blocked = blocked ? ends : std::nullopt;
            partition.blocking_producer_id.reset();
        } else if (!partition.blocking_producer_id) {
            stuck.push_back(name);
        }
    }

    for (const auto& [name, producers] : co_await kafka::describe_producers(lane.source, std::move(stuck))) {
        if (producers) {
            lane_partition& partition = lane.partitions.at(name);
            const auto oldest = std::ranges::find(*producers, partition.first_blocked->last_stable.value,
                                                  &kafka::active_producer::open_since);
            if (oldest != producers->end()) {
                partition.blocking_producer_id = oldest->id;
            }
        }
    }
}

}  // namespace

task<> survey_source(lane_context& lane) {
    while (true) {
        co_await lane.loop().sleep_for(survey_pace.among(lane.partitions.size()));
        co_await survey_ends(lane);
        co_await name_blockers(lane);
    }
}

}  // namespace ferry::replicator
