#pragma once

#include <algorithm>
#include <bit>
#include <variant>

#include <boost/pfr/core.hpp>

#include "broker/log/refusal.hpp"
#include "kafka/wire/reader.hpp"
#include "kafka/wire/writer.hpp"

// Plain structs as bytes: their fields in order, without names. A struct that is stored lists them in
// `fields()`, so that a change to its members cannot change a format unnoticed.
namespace ferry::broker {

namespace field_codec {

using kafka::wire::reader;
using kafka::wire::writer;

template <class T>
auto fields_of(T& value) {
    if constexpr (requires { std::remove_const_t<T>::fields(value); }) {
        return std::remove_const_t<T>::fields(value);
    } else {
        return boost::pfr::structure_tie(value);
    }
}

template <class T>
void put(writer& out, const T& value) {
    if constexpr (std::is_enum_v<T>) {
        out.integer(std::to_underlying(value));
    } else if constexpr (std::same_as<T, bool>) {
        out.integer<std::int8_t>(value ? 1 : 0);
    } else if constexpr (std::integral<T>) {
        out.integer(value);
    } else if constexpr (std::same_as<T, double>) {
        out.integer(std::bit_cast<std::int64_t>(value));
    } else if constexpr (std::same_as<T, std::string>) {
        out.string(value);
    } else if constexpr (std::same_as<T, shared_bytes>) {
        out.bytes(value);
    } else if constexpr (std::same_as<T, kafka::uuid>) {
        out.raw(value.bytes);
    } else if constexpr (requires { value.has_value(); }) {
        put(out, value.has_value());
        if (value) {
            put(out, *value);
        } else if constexpr (requires { value.error(); }) {
            put(out, value.error());
        }
    } else if constexpr (requires { value.index(); }) {
        out.varint(static_cast<std::uint32_t>(value.index()));
        std::visit([&](const auto& content) { put(out, content); }, value);
    } else if constexpr (requires { typename T::mapped_type; }) {
        out.length(std::ssize(value));
        for (const auto& [key, mapped] : value) {
            put(out, key);
            put(out, mapped);
        }
    } else if constexpr (std::ranges::range<T>) {
        out.length(std::ssize(value));
        for (const auto& element : value) {
            put(out, element);
        }
    } else {
        std::apply([&](const auto&... fields) { (put(out, fields), ...); }, fields_of(value));
    }
}

template <class T>
void take(reader& in, T& value);

template <std::size_t Kind = 0, class Variant>
void take_alternative(reader& in, std::size_t kind, Variant& value) {
    if constexpr (Kind == std::variant_size_v<Variant>) {
        in.reject("it is of a kind that this ferry does not know");
    } else if (kind == Kind) {
        take(in, value.template emplace<Kind>());
    } else {
        take_alternative<Kind + 1>(in, kind, value);
    }
}

template <class T>
void take(reader& in, T& value) {
    if constexpr (std::is_enum_v<T>) {
        value = T{in.integer<std::underlying_type_t<T>>()};
    } else if constexpr (std::same_as<T, bool>) {
        value = in.integer<std::int8_t>() != 0;
    } else if constexpr (std::integral<T>) {
        value = in.integer<T>();
    } else if constexpr (std::same_as<T, double>) {
        value = std::bit_cast<double>(in.integer<std::int64_t>());
    } else if constexpr (std::same_as<T, std::string>) {
        value = in.string().value_or("");
    } else if constexpr (std::same_as<T, shared_bytes>) {
        value = in.bytes();
    } else if constexpr (std::same_as<T, kafka::uuid>) {
        std::ranges::copy(in.raw(value.bytes.size()), value.bytes.begin());
    } else if constexpr (requires { value.has_value(); }) {
        if (in.integer<std::int8_t>() != 0) {
            value = typename T::value_type{};
            take(in, *value);
        } else if constexpr (requires { value.error(); }) {
            value = refuse(error_code::none);
            take(in, value.error());
        }
    } else if constexpr (requires { value.index(); }) {
        take_alternative(in, in.varint(), value);
    } else if constexpr (requires { typename T::mapped_type; }) {
        for (std::size_t left = in.list_length(1).value_or(0); left > 0; --left) {
            typename T::key_type key{};
            take(in, key);
            take(in, value[key]);
        }
    } else if constexpr (std::ranges::range<T>) {
        value.resize(in.list_length(sizeof value.front()).value_or(0));
        for (auto& element : value) {
            take(in, element);
        }
    } else {
        std::apply([&](auto&... fields) { (take(in, fields), ...); }, fields_of(value));
    }
}

}  // namespace field_codec

template <class T>
shared_bytes encode_fields(const T& value) {
    kafka::wire::writer out{0, true};
    field_codec::put(out, value);
    return out.flatten();
}

template <class T>
result<T> decode_fields(shared_bytes bytes) {
    kafka::wire::reader in{std::move(bytes), 0, true};
    T value{};
    field_codec::take(in, value);
    if (in.problem() != nullptr) {
        return fail(error_kind::malformed, "{}", in.problem());
    }
    return result<T>{std::in_place, std::move(value)};
}

}  // namespace ferry::broker
