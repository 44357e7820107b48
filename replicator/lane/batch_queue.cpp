#include "replicator/lane/batch_queue.hpp"

#include <algorithm>

#include "base/planted_bugs.hpp"

namespace ferry::replicator {

void batch_queue::restart(source_offset position, std::int32_t epoch) {
    *this = {};
    released_ = cut_ = fetched_ = position;
    passed_epoch_ = epoch;
}

result<> batch_queue::accept(const shared_bytes& records, kafka::committed_filter filter,
                             const std::unordered_set<std::int64_t>& skipped, source_offset skip_from) {
    for (kafka::batch_splitter splitter{records.view()}; splitter.has_next();) {
        TRY_ASSIGN(const kafka::batch_view batch, splitter.next());
        TRY_ASSIGN(const kafka::batch_role role, filter.classify(batch));
        if (role == kafka::batch_role::data) {
            TRY(batch.check_crc());
        }
        if (batch.next_offset() <= fetched_.value) {
            continue;
        }
        const bool is_skipped = batch.base_offset >= skip_from.value && skipped.contains(batch.producer.id) &&
                                !is_planted(bug::ignore_origin);
        if (role == kafka::batch_role::data && batch.record_count > 0 && !is_skipped) {
            batches_.push_back({batch, batch.shared_from(records), fetched_});
            if (is_planted(bug::swap_batches) && batches_.size() >= next_ + 2 &&
                batch.record_count == batches_[batches_.size() - 2].view.record_count) {
                std::swap(batches_.back().bytes, batches_[batches_.size() - 2].bytes);
            }
        }
        note_epoch(batch.leader_epoch);
        fetched_ = {batch.next_offset()};
    }
    return {};
}

void batch_queue::note_epoch(std::int32_t epoch) {
    if (epoch > (epochs_ahead_.empty() ? passed_epoch_ : epochs_ahead_.back().epoch)) {
        epochs_ahead_.push_back({epoch, fetched_});
    }
}

result<std::vector<outgoing_batch>> batch_queue::cut(kafka::reencoder& reencoder,
                                                     const kafka::batch_limits& limits, bool one_only,
                                                     treatment* treating) {
    const queued_batch& first = batches_[next_];
    const std::size_t end = one_only ? next_ + 1 : merge_end();
    bool passes = end == next_ + 1 && kafka::can_pass_through(first.view, cut_position().value, limits);
    if (treating != nullptr) {
        treating->begin_at(cut_position().value);
        TRY_ASSIGN(passes, passes ? treating->leaves_alone(first.view, limits.bytes_max) : false);
    }
    std::vector<outgoing_batch> made;
    if (passes) {
        made.push_back({
            .bytes = first.bytes,
            .record_count = first.view.record_count,
            .max_timestamp = first.view.max_timestamp,
            .runs = {{first.view.base_offset, first.view.record_count}},
            .source_end = {first.view.next_offset()},
        });
        cut_to(made.back().source_end);
        return made;
    }

    auto merged = reencode(reencoder, limits, end, treating);
    if (!merged && end > next_ + 1) {
        // One of them does not decode. Those before it still go.
        return cut(reencoder, limits, true, treating);
    }
    TRY_ASSIGN(made, std::move(merged));
    const bool is_stopped = treating != nullptr && treating->stopped_by();
    const source_offset reached{is_stopped ? treating->stopped_by()->offset
                                           : batches_[end - 1].view.next_offset()};
    if (made.empty()) {
        cut_to(reached);  // Compaction or a filter has left no record.
        return made;
    }
    made.back().source_end = reached;
    if (one_only) {
        made.resize(1);
    }
    cut_to(made.back().source_end);
    return made;
}

std::size_t batch_queue::merge_end() const {
    std::size_t end = next_;
    std::size_t bytes = 0;
    while (end < batches_.size() && batches_[end].view.size < small_batch_bytes &&
           bytes < merged_input_bytes_max) {
        bytes += batches_[end++].view.size;
    }
    return end - next_ >= small_batches_worth_merging ? end : next_ + 1;
}

result<std::vector<outgoing_batch>> batch_queue::reencode(kafka::reencoder& reencoder,
                                                          const kafka::batch_limits& limits, std::size_t end,
                                                          treatment* treating) const {
    reencoder.begin(limits);
    for (std::size_t i = next_; i < end; ++i) {
        const result<> added =
            reencoder.add_checked(batches_[i].view, std::max(cut_, batches_[i].from).value, treating);
        // The records before an obstacle still go.
        if (!added && treating != nullptr && treating->stopped_by() &&
            treating->stopped_by()->offset > cut_position().value) {
            break;
        }
        TRY(added);
    }
    std::vector<outgoing_batch> made;
    source_offset reached = cut_position();
    for (kafka::reencoded_batch& batch : reencoder.finish()) {
        for (const kafka::offset_run& run : batch.runs) {
            if (run.first < reached.value || run.first + run.count > batches_[end - 1].view.next_offset()) {
                return fail(error_kind::malformed, "its records' offsets are out of order");
            }
            reached = {run.first + run.count};
        }
        if (treating != nullptr &&
            treating->takes_as_too_large(batch.bytes, batch.runs.front().first, limits.bytes_max)) {
            continue;
        }
        made.push_back({std::move(batch.bytes), batch.record_count, batch.max_timestamp,
                        std::move(batch.runs), reached, true});
    }
    return made;
}

void batch_queue::cut_to(source_offset end) {
    cut_ = end;
    while (has_uncut() && batches_[next_].view.next_offset() <= end.value) {
        ++next_;
    }
}

void batch_queue::uncut() {
    next_ = 0;
    cut_ = released_;
}

void batch_queue::release(source_offset end) {
    released_ = end;
    while (!batches_.empty() && batches_.front().view.next_offset() <= end.value) {
        batches_.pop_front();
        --next_;
    }
}

void batch_queue::discard() {
    released_ = fetched_ = position();
    batches_.clear();
    uncut();
    std::erase_if(epochs_ahead_, [this](const auto& start) { return start.offset >= fetched_; });
}

source_offset batch_queue::position() const {
    return batches_.empty() ? fetched_ : std::max(released_, batches_.front().from);
}

source_offset batch_queue::cut_position() const {
    return has_uncut() ? std::max(cut_, batches_[next_].from) : fetched_;
}

std::optional<std::int64_t> batch_queue::first_timestamp() const {
    if (batches_.empty()) {
        return std::nullopt;
    }
    const kafka::batch_view& first = batches_.front().view;
    return first.log_append_time || first.delete_horizon ? first.max_timestamp : first.base_timestamp;
}

std::vector<checkpoint::epoch_start> batch_queue::take_passed_epochs() {
    const auto ahead =
        std::ranges::lower_bound(epochs_ahead_, position(), {}, &checkpoint::epoch_start::offset);
    std::vector<checkpoint::epoch_start> passed{epochs_ahead_.begin(), ahead};
    epochs_ahead_.erase(epochs_ahead_.begin(), ahead);
    if (!passed.empty()) {
        passed_epoch_ = passed.back().epoch;
    }
    return passed;
}

}  // namespace ferry::replicator
