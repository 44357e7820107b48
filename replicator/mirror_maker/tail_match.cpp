#include "replicator/mirror_maker/tail_match.hpp"

#include <algorithm>
#include <functional>

namespace ferry::replicator {

void tail_match::add(const record_mark& next) {
    const record_mark& last = tail_.back();
    if (next.offset > saved_) {
        run_.push_back(next);
    }
    if (run_.size() > tail_.size()) {
        run_.pop_front();
    }
    if (next.is_like(last) &&
        std::equal(run_.rbegin(), run_.rend(), tail_.rbegin(), std::mem_fn(&record_mark::is_like))) {
        first_fit_ = first_fit_.value_or(next.offset);
        last_fit_ = next.offset;
    }
    const bool seeks_a_twin = first_fit_ && last.has_own_time && next.has_own_time;
    const bool is_unlikely =
        seeks_a_twin ? next.timestamp != last.timestamp : next.timestamp > last.timestamp;
    unlikely_in_a_row_ = is_unlikely ? unlikely_in_a_row_ + 1 : 0;
}

bool tail_match::has_seen_enough() const {
    return unlikely_in_a_row_ >= (first_fit_ ? 2'000 : 100'000);
}

}  // namespace ferry::replicator
