#include "replicator/lane/lag_tracker.hpp"

#include <algorithm>
#include <limits>

#include "base/planted_bugs.hpp"

namespace ferry::replicator {
namespace {

constexpr duration rate_window = 10s;

// The weight of one fetch in the running average of a record's size.
constexpr double size_smoothing = 0.1;

}  // namespace

void lag_tracker::follow(const checkpoint::partition_record& record) {
    if (record.history != history_ || record.position < position_) {
        *this = {};
        history_ = record.history;
    }
    if (record.caught_up) {
        caught_up_at(*record.caught_up);
    }
    advance(record.position);
}

void lag_tracker::caught_up_at(wall_time time) {
    caught_up_ = std::max(caught_up_.value_or(time), time);
}

std::optional<source_ends> lag_tracker::ends() const {
    std::optional<source_ends> known = ends_;
    if (known && clock_) {
        known->time = std::max(known->time, *clock_);
    }
    return known;
}

std::optional<wall_time> lag_tracker::caught_up() const {
    return clock_ && ends_ && ahead_.empty() ? std::max(caught_up_, std::optional{*clock_}) : caught_up_;
}

void lag_tracker::end_trust() {
    const std::optional<source_ends> last = ends();
    if (std::exchange(clock_, nullptr) && last) {
        observe(*last);
    }
}

void lag_tracker::observe(const source_ends& ends) {
    if (!ends_ || ends.high_watermark != ends_->high_watermark || ends.last_stable != ends_->last_stable) {
        end_trust();
    }
    ends_ = ends;

    measure_rate(ends);
    if (!ahead_.empty() && ends.high_watermark <= ahead_.back().high_watermark) {
        ahead_.back().time = std::max(ahead_.back().time, ends.time);
        return;
    }
    if (ahead_.size() >= lag_samples_max) {
        std::erase_if(ahead_, [drop = true](const source_ends& /*sample*/) mutable { return drop = !drop; });
    }
    ahead_.push_back(ends);
    advance(position_);
}

void lag_tracker::measure_rate(const source_ends& ends) {
    if (!rate_anchor_) {
        rate_anchor_ = ends;
    } else if (const auto span = ends.time - rate_anchor_->time; span >= rate_window) {
        offsets_per_second_ =
            static_cast<double>(ends.high_watermark - rate_anchor_->high_watermark) / to_seconds(span);
        rate_anchor_ = ends;
    }
}

void lag_tracker::observe_fetch(std::int64_t offsets, std::size_t bytes) {
    if (offsets > 0) {
        const double seen = static_cast<double>(bytes) / static_cast<double>(offsets);
        bytes_per_offset_ += (seen - bytes_per_offset_) * (bytes_per_offset_ == 0 ? 1 : size_smoothing);
    }
}

void lag_tracker::advance(checkpoint::source_offset position) {
    if (std::exchange(position_, position) != position) {
        next_record_time_.reset();
    }
    while (!ahead_.empty() && ahead_.front().high_watermark <= position_) {
        caught_up_at(ahead_.front().time);
        ahead_.erase(ahead_.begin());
    }
}

void lag_tracker::observe_timestamp(std::int64_t timestamp) {
    // A record cannot be younger than a sample that already counted it. Such a timestamp is wrong.
    if (timestamp > 0 && !ahead_.empty() && timestamp < to_millis(ahead_.front().time)) {
        caught_up_at(wall_time_from_millis(timestamp));
    }
}

void lag_tracker::observe_next_record(std::int64_t timestamp) {
    observe_timestamp(timestamp);
    if (timestamp > 0) {
        next_record_time_ = wall_time_from_millis(timestamp);
    }
}

std::optional<double> lag_tracker::lag_seconds(wall_time now) const {
    // A backlog that nothing has dated may be of any age.
    const std::optional<wall_time> time = caught_up();
    if (!time) {
        return std::nullopt;
    }
    return is_planted(bug::freeze_lag) ? 0.0 : std::max(to_seconds(now - *time), 0.0);
}

std::optional<double> lag_tracker::headroom_seconds(const topic_retention& retention, wall_time now) const {
    const std::optional<double> lag = lag_seconds(now);
    if (!lag) {
        return std::nullopt;
    }
    double headroom = std::numeric_limits<double>::infinity();
    if (retention.time) {
        const double age = next_record_time_ ? std::max(to_seconds(now - *next_record_time_), *lag) : *lag;
        headroom = to_seconds(*retention.time) - age;
    }
    if (retention.bytes && ends_ && offsets_per_second_ > 0 && bytes_per_offset_ > 0) {
        const double offsets_kept = static_cast<double>(*retention.bytes) / bytes_per_offset_;
        const auto uncopied = static_cast<double>(ends_->high_watermark - position_);
        headroom = std::min(headroom, (offsets_kept - uncopied) / offsets_per_second_);
    }
    return std::max(headroom, 0.0);
}

}  // namespace ferry::replicator
