#include "broker/log/log_contents.hpp"

#include <algorithm>

namespace ferry::broker {

void log_contents::apply(segment& home, const kafka::batch_header& batch,
                         const std::optional<kafka::control_record>& marker, std::int64_t now_ms) {
    end_offset = batch.next_offset();
    epochs.begin(batch.leader_epoch, batch.base_offset);
    const std::optional<ended_transaction> ended = producers.apply(batch, marker, now_ms);
    if (ended && ended->aborted) {
        home.aborted().add({ended->producer_id, ended->first_offset, ended->marker_offset,
                            producers.first_open_offset().value_or(end_offset)});
    }
}

segment_list::const_iterator log_contents::segment_at(std::int64_t offset) const {
    const auto after = std::ranges::upper_bound(segments, offset, {}, &segment::base_offset);
    return after == segments.begin() ? after : std::prev(after);
}

std::int64_t log_contents::end_of(segment_list::const_iterator which) const {
    const auto next = std::next(which);
    return next == segments.end() ? end_offset : (*next)->base_offset();
}

std::uint64_t log_contents::size_bytes() const {
    std::uint64_t total = 0;
    for (const auto& each : segments) {
        total += each->size();
    }
    return total;
}

std::vector<aborted_transaction> log_contents::aborted_between(std::int64_t first, std::int64_t end) const {
    std::vector<aborted_transaction> found;
    bool complete = false;
    for (auto each = segment_at(first); each != segments.end() && !complete; ++each) {
        const auto entries = (*each)->aborted().entries();
        auto entry = std::ranges::lower_bound(entries, first, {}, &aborted_transaction::marker_offset);
        for (; entry != entries.end() && !complete; ++entry) {
            if (entry->first_offset < end) {
                found.push_back(*entry);
            }
            complete = entry->stable_offset >= end;
        }
    }
    std::ranges::sort(found, {}, &aborted_transaction::first_offset);
    return found;
}

}  // namespace ferry::broker
