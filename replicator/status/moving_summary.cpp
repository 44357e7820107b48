#include "replicator/status/moving_summary.hpp"

#include <algorithm>

namespace ferry::replicator {

void moving_summary::add(instant now, double value, std::int64_t weight) {
    const std::int64_t number = now.time_since_epoch() / window_length;
    window& present = windows_[number % 2];
    if (present.number != number) {
        present = {number};
    }
    present.weight += static_cast<double>(weight);
    present.sum += value * static_cast<double>(weight);
    present.least = std::min(present.least, value);
    present.most = std::max(present.most, value);
    last_ = value;
}

recent_values moving_summary::read(instant now) const {
    window all;
    for (const window& each : windows_) {
        if (each.number + 1 >= now.time_since_epoch() / window_length) {
            all = {0, all.weight + each.weight, all.sum + each.sum, std::min(all.least, each.least),
                   std::max(all.most, each.most)};
        }
    }
    if (all.weight == 0) {
        return {last_};
    }
    const duration covered = window_length + now.time_since_epoch() % window_length;
    return {last_, all.least, all.most, all.sum / all.weight, all.weight / to_seconds(covered)};
}

}  // namespace ferry::replicator
