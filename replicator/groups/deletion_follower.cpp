#include "replicator/groups/deletion_follower.hpp"

#include <algorithm>
#include <ranges>

#include "base/log.hpp"
#include "kafka/client/topic_deletion.hpp"

namespace ferry::replicator {
namespace {

constexpr duration deletion_interval = 3s;

}  // namespace

task<result<>> deletion_follower::follow_if_due() {
    const instant now = sync_.env.loop.now();
    if (now < due_ || (!sync_.flow.follow_deleted_records && !sync_.flow.follow_deleted_topics)) {
        co_return {};
    }
    due_ = now + deletion_interval;
    const std::shared_ptr<const lane_plan> plan = sync_.plan;
    CO_TRY(co_await sync_.target.refresh_all());
    CO_TRY(co_await sync_.offsets.catch_up());
    CO_TRY(co_await sync_.source.refresh_all());
    if (sync_.flow.follow_deleted_topics) {
        CO_TRY(co_await follow_topics(*plan));
    }
    if (sync_.flow.follow_deleted_records) {
        CO_TRY(co_await follow_records(*plan));
    }
    co_return {};
}

// Otherwise the target may hold the last copy of records that never came from this source topic.
bool deletion_follower::is_only_a_copy(const checkpoint::partition_record& record) const {
    return !record.taken_over && !record.incident_counts.contains(cause::target_not_empty) &&
           !sync_.offsets.is_copied_back(record.source.topic);
}

// A broker does not say whether records went by DeleteRecords or by retention, so this follows both.
task<result<>> deletion_follower::follow_records(const lane_plan& plan) {
    kafka::by_partition<std::int64_t> questions;
    for (const auto& [name, topic] : plan.topics) {
        for (std::int32_t number = 0; number < topic.partitions && !plan.control->paused(name); ++number) {
            questions[{name, number}] = kafka::earliest_offset;
        }
    }
    kafka::by_partition<std::int64_t> deletions;
    for (const auto& [which, start] : co_await kafka::list_offsets(sync_.source, std::move(questions),
                                                                   kafka::isolation::read_uncommitted)) {
        const checkpoint::partition_record* record = sync_.offsets.record_of(which);
        if (start.value_or(0) == 0 || followed_starts_[which] == *start || record == nullptr ||
            record->held || record->target_end.value == 0 || !is_only_a_copy(*record) ||
            !sync_.is_current(*record)) {
            continue;
        }
        CO_TRY_ASSIGN(const translated first_kept, co_await sync_.offsets.to_target(which, *start));
        deletions[record->target()] = first_kept.offset;
        followed_starts_[which] = first_kept.provisional ? 0 : *start;
    }
    for (const auto& [copy, outcome] :
         co_await kafka::delete_records_before(sync_.target, std::move(deletions))) {
        if (!outcome) {
            followed_starts_.clear();
            co_return fail(
                outcome.error().within(fmt::format("deleted records are not followed in {}", copy.text())));
        }
    }
    co_return {};
}

// Only the very topic that the flow filled goes, and only while the source says by name that it has no
// original.
task<result<>> deletion_follower::follow_topics(const lane_plan& plan) {
    for (const auto& [copy, origin] : plan.control->copies()) {
        const checkpoint::partition_record* record = sync_.offsets.record_of({origin.source_topic, 0});
        const kafka::topic_view* found = sync_.target.view().topic(copy);
        if (record == nullptr || !record->source_deleted || found == nullptr ||
            found->id != record->target_topic_id || !sync_.copies(origin.source_topic) ||
            plan.control->paused(origin.source_topic)) {
            continue;
        }
        const auto holds_more = [&](std::int32_t number) {
            const checkpoint::partition_record* other =
                sync_.offsets.record_of({origin.source_topic, number});
            return other != nullptr && !is_only_a_copy(*other);
        };
        if (std::ranges::any_of(std::views::iota(0, static_cast<std::int32_t>(found->partitions.size())),
                                holds_more)) {
            continue;
        }
        CO_TRY(co_await sync_.source.refresh({origin.source_topic}));
        if (sync_.source.view().topic(origin.source_topic) == nullptr &&
            sync_.source.view().cluster_id.value_or("") == record->source_cluster_id) {
            CO_TRY(co_await kafka::delete_topic(sync_.target, copy, record->target_topic_id));
            log::warning("{}: deleted {} on {}, since {} has deleted {}", sync_.flow.name, copy,
                         sync_.target.alias(), sync_.source.alias(), origin.source_topic);
        }
    }
    co_return {};
}

}  // namespace ferry::replicator
