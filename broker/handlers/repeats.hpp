#pragma once

#include <functional>
#include <set>

namespace ferry::broker {

// The keys that more than one element has. Kafka refuses those elements, since it cannot tell which is meant.
template <class Range, class KeyOf>
auto repeated_keys(const Range& elements, KeyOf key_of) {
    using key = std::remove_cvref_t<std::invoke_result_t<KeyOf, decltype(*elements.begin())>>;
    std::set<key> seen;
    std::set<key> repeated;
    for (const auto& element : elements) {
        if (const key found = std::invoke(key_of, element); !seen.insert(found).second) {
            repeated.insert(found);
        }
    }
    return repeated;
}

}  // namespace ferry::broker
