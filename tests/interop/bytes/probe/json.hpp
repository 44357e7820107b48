#pragma once

#include <concepts>

#include <fmt/format.h>

#include "kafka/wire/message.hpp"

// Any generated struct as JSON. Bytes are hexadecimal, and the tests' strings need no escapes.
namespace ferry::test {

inline std::string to_json(byte_view bytes) {
    return fmt::format(R"("{:02x}")", fmt::join(bytes, ""));
}

template <class T>
std::string to_json(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
        return fmt::to_string(value);
    } else if constexpr (std::is_enum_v<T>) {
        return fmt::to_string(int{std::to_underlying(value)});
    } else if constexpr (std::convertible_to<T, std::string_view>) {
        return fmt::format(R"("{}")", value);
    } else if constexpr (std::same_as<T, kafka::uuid>) {
        return to_json(value.text());
    } else if constexpr (std::derived_from<T, shared_bytes>) {
        return to_json(value.view());
    } else if constexpr (requires { value.has_value(); }) {
        return value ? to_json(*value) : "null";
    } else if constexpr (requires { value.begin(); }) {
        std::string text;
        for (const auto& element : value) {
            text += (text.empty() ? "" : ",") + to_json(element);
        }
        return '[' + text + ']';
    } else {
        std::string text;
        T::for_each_field([&](const kafka::wire::field_info& field, auto member) {
            text += (text.empty() ? "" : ",") + to_json(field.name) + ':' + to_json(value.*member);
        });
        return '{' + text + '}';
    }
}

}  // namespace ferry::test
