#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace ferry {

// Copies of the items, in order, with at most so many in each slice.
template <class Item>
std::vector<std::vector<Item>> slices_of(const std::vector<Item>& items, std::size_t size_max) {
    std::vector<std::vector<Item>> slices;
    for (std::span left{items}; !left.empty(); left = left.subspan(slices.back().size())) {
        slices.emplace_back(left.begin(), left.begin() + std::min(left.size(), size_max));
    }
    return slices;
}

}  // namespace ferry
