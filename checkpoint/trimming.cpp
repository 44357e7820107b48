#include "checkpoint/trimming.hpp"

#include <algorithm>

namespace ferry::checkpoint {
namespace {

// Whether the runs that lead to `state` all end by `at`, or belong to an earlier history than `present`.
bool copied_only_before(const lane_state& state, const partition_record& present, target_offset at) {
    const partition_record* then = state.find(present.source);
    return then == nullptr || then->history != present.history || then->target_end <= at;
}

// Where the copies' logs start. A copy that is gone needs none of its runs.
task<result<kafka::by_partition<target_offset>>> target_starts(kafka::cluster& target,
                                                               const lane_state& state) {
    std::set<std::string> topics;
    for (const partition_record& record : state.partitions()) {
        topics.insert(record.target_topic);
    }
    CO_TRY(co_await target.refresh({topics.begin(), topics.end()}));

    kafka::by_partition<std::int64_t> questions;
    for (const partition_record& record : state.partitions()) {
        const kafka::topic_view* copy = target.view().topic(record.target_topic);
        // A released record does not learn that its copy was replaced.
        if (copy != nullptr && (!record.released || copy->id == record.target_topic_id)) {
            questions[record.target()] = kafka::earliest_offset;
        }
    }
    kafka::by_partition<target_offset> starts;
    for (const auto& [which, start] :
         co_await kafka::list_offsets(target, std::move(questions), kafka::isolation::read_uncommitted)) {
        starts[which] = {start.value_or(0)};
    }
    co_return starts;
}

}  // namespace

task<result<>> trim_journal(journal_reader& journal, lane_state present, std::int64_t limit) {
    CO_TRY_ASSIGN(const std::int64_t start, co_await journal.log_start());
    if (limit <= start) {
        co_return {};
    }
    CO_TRY_ASSIGN(const auto starts, co_await target_starts(journal.target(), present));

    std::int64_t new_start = start;
    const auto look_at_snapshots = [&](const lane_state& before, const chain_link& link) {
        const auto is_spent = [&](const partition_record& record) {
            const auto kept = starts.find(record.target());
            return kept == starts.end() || copied_only_before(before, record, kept->second);
        };
        if (link.offset > limit ||
            (link.has_snapshot && !std::ranges::all_of(present.partitions(), is_spent))) {
            return false;
        }
        new_start = link.has_snapshot ? link.offset : new_start;
        return true;
    };
    // The entry at the limit may have several parts, so the visitor ends the replay, not this bound.
    CO_TRY_ASSIGN(const std::int64_t end,
                  co_await kafka::list_offset(journal.target(), journal.journal(), kafka::latest_offset,
                                              kafka::isolation::read_committed));
    entry_chain chain;
    CO_TRY(co_await journal.replay(chain, start, end, look_at_snapshots));
    if (new_start > start) {
        const auto outcomes =
            co_await kafka::delete_records_before(journal.target(), {{journal.journal(), new_start}});
        CO_TRY(outcomes.at(journal.journal()));
    }
    co_return {};
}

}  // namespace ferry::checkpoint
