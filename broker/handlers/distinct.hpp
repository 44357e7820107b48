#pragma once

#include <set>
#include <vector>

namespace ferry::broker {

// The values in their order, without repeats. A small request could otherwise ask for one large answer a
// million times.
template <class T>
std::vector<T> distinct(const std::vector<T>& values) {
    std::set<T> seen;
    std::vector<T> kept;
    for (const T& value : values) {
        if (seen.insert(value).second) {
            kept.push_back(value);
        }
    }
    return kept;
}

}  // namespace ferry::broker
