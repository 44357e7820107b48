#include "checkpoint/lane_layout.hpp"

namespace ferry::checkpoint {

lane_layout lane_layout::at_birth_of(std::int32_t lane) const {
    lane_layout then;
    for (const std::int32_t count : counts_) {
        if (then.lanes() <= lane) {
            then.raise_to(count);
        }
    }
    return then;
}

lane_layout lane_layout::before_birth_of(std::int32_t lane) const {
    lane_layout then = *this;
    std::erase_if(then.counts_, [lane](std::int32_t count) { return count > lane; });
    return then;
}

std::int32_t lane_layout::lane_of(const kafka::topic_partition& source) const {
    std::uint32_t hash = 2166136261;  // FNV-1a
    for (const char character : source.topic) {
        hash = (hash ^ static_cast<std::uint8_t>(character)) * 16777619;
    }
    std::int32_t lane = 0;
    std::int32_t count_before = 0;
    for (const std::int32_t count : counts_) {
        const auto drawn = static_cast<std::int32_t>((std::uint64_t{hash} + source.partition) % count);
        lane = drawn >= count_before ? drawn : lane;
        count_before = count;
    }
    return lane;
}

}  // namespace ferry::checkpoint
