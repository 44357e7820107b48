#pragma once

#include <bit>

#include "kafka/wire/reader.hpp"
#include "kafka/wire/writer.hpp"

// Reads and writes any generated struct, from the description of its fields. Only generated code includes
// this.
namespace ferry::kafka::wire {

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class Struct>
void write_struct(writer& out, const Struct& value);
template <class Struct>
void read_struct(reader& in, Struct& value);

template <class T>
void write_value(writer& out, const T& value) {
    if constexpr (std::same_as<T, bool>) {
        out.integer<std::int8_t>(value ? 1 : 0);
    } else if constexpr (std::integral<T>) {
        out.integer(value);
    } else if constexpr (std::same_as<T, double>) {
        out.integer(std::bit_cast<std::int64_t>(value));
    } else if constexpr (std::same_as<T, error_code>) {
        out.integer(std::to_underlying(value));
    } else if constexpr (std::same_as<T, uuid>) {
        out.raw(value.bytes);
    } else if constexpr (std::same_as<T, std::string>) {
        out.string(value);
    } else if constexpr (std::derived_from<T, shared_bytes>) {
        out.bytes(value);
    } else if constexpr (is_a<T, std::vector>) {
        out.length(std::ssize(value));
        for (const auto& element : value) {
            write_value(out, element);
        }
    } else {
        write_struct(out, value);
    }
}

template <class T>
void write_field(writer& out, const field_info& /*field*/, const T& value) {
    write_value(out, value);
}

template <class T>
void write_field(writer& out, const field_info& field, const std::optional<T>& value) {
    const bool null = !value && out.version() >= field.null_since;
    if constexpr (std::same_as<T, std::string>) {
        if (null) {
            out.null_string();
        }
    } else if constexpr (is_a<T, std::vector>) {
        if (null) {
            out.length(-1);
        }
    } else {
        out.integer<std::int8_t>(null ? -1 : 1);
    }
    if (value) {
        write_value(out, *value);
    } else if (!null) {
        write_value(out, T{});
    }
}

// Definitions list tagged fields in the order of their tags, which the protocol demands.
template <class Struct>
void write_struct(writer& out, const Struct& value) {
    static const Struct defaults{};
    std::vector<std::pair<std::int16_t, shared_bytes>> tagged;
    Struct::for_each_field([&](const field_info& field, auto member) {
        if (!field.is_in(out.version())) {
            return;
        }
        if (!field.is_tagged()) {
            write_field(out, field, value.*member);
        } else if (value.*member != defaults.*member) {
            writer content{out.version(), true};
            write_field(content, field, value.*member);
            tagged.emplace_back(field.tag, content.flatten());
        }
    });
    if (out.flexible()) {
        out.varint(static_cast<std::uint32_t>(tagged.size()));
        for (const auto& [tag, content] : tagged) {
            out.varint(tag);
            out.varint(static_cast<std::uint32_t>(content.size()));
            out.raw(content.view());
        }
    }
}

// Gives false for a null.
template <class T>
bool read_value(reader& in, T& value) {
    if constexpr (std::same_as<T, bool>) {
        value = in.integer<std::int8_t>() != 0;
    } else if constexpr (std::integral<T>) {
        value = in.integer<T>();
    } else if constexpr (std::same_as<T, double>) {
        value = std::bit_cast<double>(in.integer<std::int64_t>());
    } else if constexpr (std::same_as<T, error_code>) {
        value = error_code{in.integer<std::int16_t>()};
    } else if constexpr (std::same_as<T, uuid>) {
        const byte_view bytes = in.raw(value.bytes.size());
        std::copy(bytes.begin(), bytes.end(), value.bytes.begin());
    } else if constexpr (std::same_as<T, std::string>) {
        const std::optional<std::string_view> text = in.string();
        value = text.value_or("");
        return text.has_value();
    } else if constexpr (std::derived_from<T, shared_bytes>) {
        value = in.bytes();
    } else if constexpr (is_a<T, std::vector>) {
        const std::optional<std::size_t> count = in.list_length(sizeof(typename T::value_type));
        value.resize(count.value_or(0));
        for (auto& element : value) {
            if (!read_value(in, element)) {
                in.reject("a list holds a null");
            }
        }
        return count.has_value();
    } else {
        read_struct(in, value);
    }
    return true;
}

template <class T>
void read_field(reader& in, const field_info& /*field*/, T& value) {
    if (!read_value(in, value)) {
        in.reject("a field is null that may not be");
    }
}

template <class T>
void read_field(reader& in, const field_info& field, std::optional<T>& value) {
    constexpr bool null_by_length = std::same_as<T, std::string> || is_a<T, std::vector>;
    if ((null_by_length || in.integer<std::int8_t>() >= 0) && read_value(in, value.emplace())) {
        return;
    }
    value.reset();
    if (in.version() < field.null_since) {
        in.reject("a field is null that may not be");
    }
}

template <class Struct>
void read_struct(reader& in, Struct& value) {
    std::int64_t wanted_tag = -1;
    const auto read_if_wanted = [&](const field_info& field, auto member) {
        if (field.tag == wanted_tag && field.is_in(in.version())) {
            read_field(in, field, value.*member);
        }
    };
    Struct::for_each_field(read_if_wanted);

    for (std::uint32_t left = in.flexible() ? in.varint() : 0; left > 0 && in.problem() == nullptr; --left) {
        wanted_tag = in.varint();
        const std::size_t size = in.varint();
        const std::size_t end = in.position() + size;
        Struct::for_each_field(read_if_wanted);
        if (in.position() > end) {
            in.reject("a tagged field is longer than it claims");
        } else {
            in.raw(end - in.position());
        }
    }
}

}  // namespace ferry::kafka::wire
