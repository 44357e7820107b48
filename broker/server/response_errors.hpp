#pragma once

#include <concepts>
#include <map>
#include <ranges>

#include "kafka/wire/message.hpp"

namespace ferry::broker {

using error_counts = std::map<kafka::error_code, std::size_t>;

// Adds up the error codes at every depth of a generated struct, as far as `version` has their fields.
template <class T>
void count_errors(const T& value, std::int16_t version, error_counts& counts) {
    if constexpr (std::same_as<T, kafka::error_code>) {
        if (value != kafka::error_code::none) {
            ++counts[value];
        }
    } else if constexpr (requires { T::for_each_field([](const auto&, auto) {}); }) {
        T::for_each_field([&](const kafka::wire::field_info& field, auto member) {
            if (field.is_in(version)) {
                count_errors(value.*member, version, counts);
            }
        });
    } else if constexpr (std::ranges::range<T> && !std::same_as<T, std::string>) {
        for (const auto& element : value) {
            count_errors(element, version, counts);
        }
    }
}

}  // namespace ferry::broker
