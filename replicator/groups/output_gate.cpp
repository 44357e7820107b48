#include "replicator/groups/output_gate.hpp"

namespace ferry::replicator {

const timed_offsets* output_gate::pass(const std::string& group, const timed_offsets& current) {
    const auto released = released_.find(group);
    const auto held = held_.find(group);
    if (released != released_.end() && released->second.offsets == current.offsets) {
        released->second.read_at = current.read_at;
        waiting_.erase(group);
        held_.erase(group);
    } else if (held != held_.end() && held->second.offsets == current.offsets) {
        waiting_.erase(group);
    } else {
        waiting_[group] = current;
    }
    return released == released_.end() ? nullptr : &released->second;
}

void output_gate::set_ends(kafka::by_partition<std::int64_t> ends) {
    ends_ = std::move(ends);
    held_ = std::exchange(waiting_, {});
    release();
}

void output_gate::advance(
    const std::function<bool(const kafka::topic_partition&, std::int64_t end)>& is_copied) {
    std::erase_if(ends_, [&](const auto& entry) { return is_copied(entry.first, entry.second); });
    release();
}

void output_gate::release() {
    if (ends_.empty()) {
        for (auto& [group, offsets] : std::exchange(held_, {})) {
            released_[group] = std::move(offsets);
        }
    }
}

void output_gate::keep_only(const std::function<bool(const std::string&)>& is_wanted) {
    for (auto* groups : {&waiting_, &held_, &released_}) {
        std::erase_if(*groups, [&](const auto& entry) { return !is_wanted(entry.first); });
    }
}

}  // namespace ferry::replicator
