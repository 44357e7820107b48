#include "broker/log/epoch_history.hpp"

#include <algorithm>
#include <sstream>

namespace ferry::broker {

void epoch_history::begin(std::int32_t epoch, std::int64_t offset) {
    if (epoch < 0 || (!entries_.empty() && epoch <= entries_.back().epoch)) {
        return;
    }
    forget_from(offset);
    entries_.push_back({epoch, offset});
}

void epoch_history::forget_from(std::int64_t offset) {
    entries_.erase(std::ranges::lower_bound(entries_, offset, {}, &entry::start), entries_.end());
}

void epoch_history::forget_before(std::int64_t offset) {
    const auto after = std::ranges::upper_bound(entries_, offset, {}, &entry::start);
    if (after != entries_.begin()) {
        entries_.erase(entries_.begin(), std::prev(after));
        entries_.front().start = offset;
    }
}

epoch_end epoch_history::end_of(std::int32_t epoch, std::int64_t log_end) const {
    if (epoch < 0 || entries_.empty() || epoch > entries_.back().epoch) {
        return {};
    }
    const auto next = std::ranges::upper_bound(entries_, epoch, {}, &entry::epoch);
    if (next == entries_.end()) {
        return {epoch, log_end};
    }
    return {next == entries_.begin() ? epoch : std::prev(next)->epoch, next->start};
}

std::int32_t epoch_history::epoch_at(std::int64_t offset) const {
    const auto after = std::ranges::upper_bound(entries_, offset, {}, &entry::start);
    return after == entries_.begin() ? -1 : std::prev(after)->epoch;
}

std::string epoch_history::encode() const {
    std::string text = fmt::format("0\n{}\n", entries_.size());
    for (const entry& each : entries_) {
        text += fmt::format("{} {}\n", each.epoch, each.start);
    }
    return text;
}

result<epoch_history> epoch_history::decode(const std::string& contents) {
    std::istringstream text{contents};
    int version = -1;
    std::size_t count = 0;
    const bool has_head = static_cast<bool>(text >> version >> count);
    epoch_history history;
    for (entry each; text >> each.epoch >> each.start;) {
        history.begin(each.epoch, each.start);
    }
    if (!has_head || version != 0 || history.entries_.size() != count) {
        return fail(error_kind::malformed, "it is not a list of rising epochs and offsets");
    }
    return history;
}

}  // namespace ferry::broker
