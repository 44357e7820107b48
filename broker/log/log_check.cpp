#include "broker/log/log_check.hpp"

#include "broker/log/recovery.hpp"

namespace ferry::broker {

result<bool> log_check::step() {
    std::shared_lock reading{log_->reading_};
    const log_contents& contents = log_->contents_;
    if (next_offset_ >= offset_end_ || contents.segments.empty() || log_->upkeep_stopped_) {
        return false;
    }
    const auto which = contents.segment_at(next_offset_);
    const std::shared_ptr<const segment> current = *which;  // A copy, since it outlives the lock.
    const std::int64_t segment_end = contents.end_of(which);
    std::uint64_t position = 0;
    if (next_offset_ > current->base_offset()) {
        TRY_ASSIGN(const auto first, current->find(next_offset_));
        position = first ? first->position : current->size();
    }
    TRY_ASSIGN(file_range rest, current->slice(position, current->size()));
    reading.unlock();

    batch_scanner batches{std::move(rest)};
    for (std::int64_t expected = current->base_offset(); batches.has_next(); expected = next_offset_) {
        const std::uint64_t at = batches.position();
        if (at - position >= step_bytes) {
            return true;
        }
        const auto batch = batches.next();
        if (!batch) {
            return fail(describe_damage(*current, at, batch.error()));
        }
        // The CRC does not cover the offset.
        if (batch->base_offset < expected || batch->next_offset() > segment_end) {
            return fail(
                describe_damage(*current, at, {error_kind::malformed, "a batch's offset is out of order"}));
        }
        next_offset_ = batch->next_offset();
        bytes_checked_ += batch->size;
    }
    next_offset_ = segment_end;
    return true;
}

}  // namespace ferry::broker
