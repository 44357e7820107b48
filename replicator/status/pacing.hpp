#pragma once

#include <algorithm>
#include <cstddef>

#include "base/time.hpp"

namespace ferry::replicator {

// The pause between rounds of work that looks at every partition. Beyond `free` partitions it grows with
// them, so that the cost of an idle flow does not.
struct pacing {
    duration usual;
    std::size_t free;
    duration longest;

    [[nodiscard]] constexpr duration among(std::size_t partitions) const {
        return std::clamp(usual * static_cast<std::int64_t>(partitions) / static_cast<std::int64_t>(free),
                          usual, longest);
    }
};

}  // namespace ferry::replicator
