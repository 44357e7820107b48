#pragma once

#include <concepts>
#include <ranges>
#include <string>

#include "kafka/wire/message.hpp"

namespace ferry::broker {

// What a generated struct has allocated. Three bytes on the wire can be a struct of seventy.
template <class T>
std::size_t decoded_size(const T& value) {
    std::size_t bytes = 0;
    if constexpr (std::same_as<T, std::string>) {
        bytes = value.size();
    } else if constexpr (requires { T::for_each_field([](const auto&, auto) {}); }) {
        T::for_each_field([&](const auto& /*field*/, auto member) { bytes += decoded_size(value.*member); });
    } else if constexpr (std::ranges::range<T>) {
        for (const auto& element : value) {
            bytes += sizeof element + decoded_size(element);
        }
    } else if constexpr (requires { value.has_value(); }) {
        bytes = value ? decoded_size(*value) : 0;
    }
    return bytes;
}

}  // namespace ferry::broker
