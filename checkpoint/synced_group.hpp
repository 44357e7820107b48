#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "checkpoint/lane_state.hpp"

namespace ferry::checkpoint {

inline constexpr std::size_t unconfirmed_offsets_max = 4;

// A group's translated offset in one partition. It is journaled before it is committed on the target.
struct synced_offset {
    source_offset source;
    target_offset target;
    // What the target held at that time, or -1. Until the commit, that value is ferry's own too.
    target_offset replaces{-1};
    std::string metadata;
    stage basis;
    bool provisional = false;  // It will improve as copying goes on.
    std::int64_t reread_at_most = 0;
    // The latest targets whose commit was found missing. Such a request can still arrive, after newer ones.
    std::vector<std::int64_t> unconfirmed;

    [[nodiscard]] bool accounts_for(std::int64_t committed) const {
        return committed == target.value || committed == replaces.value ||
               std::ranges::count(unconfirmed, committed) > 0;
    }

    friend bool operator==(const synced_offset&, const synced_offset&) = default;
};

struct synced_group {
    std::map<kafka::topic_partition, synced_offset> offsets;  // By the source's names.
    bool moved = false;

    friend bool operator==(const synced_group&, const synced_group&) = default;
};

using synced_groups = std::map<std::string, synced_group>;

}  // namespace ferry::checkpoint
