#pragma once

#include <compare>
#include <cstdint>

namespace ferry {

// A position in a log. Positions with different tags do not mix, so an offset on the source cannot be
// used on the target by mistake.
template <class Tag>
struct strong_offset {
    std::int64_t value = 0;

    friend constexpr auto operator<=>(strong_offset, strong_offset) = default;

    friend constexpr strong_offset operator+(strong_offset from, std::int64_t count) {
        return {from.value + count};
    }

    friend constexpr std::int64_t operator-(strong_offset end, strong_offset first) {
        return end.value - first.value;
    }
};

}  // namespace ferry
