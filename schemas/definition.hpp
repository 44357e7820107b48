#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "schemas/json_text.hpp"

namespace ferry::schemas {

// A schema as a registry holds it.

inline constexpr std::size_t schema_bytes_max = 1 * mib;
// Of all that one schema refers to, directly or not.
inline constexpr std::size_t dependencies_max = 256;
inline constexpr std::size_t dependency_bytes_max = 8 * mib;

inline constexpr std::string_view registry_content_type = "application/vnd.schemaregistry.v1+json";

enum class format : std::uint8_t { avro, protobuf, json };

// AVRO, PROTOBUF or JSON.
std::string_view name_of(format kind);

struct reference {
    std::string name;  // As the schema's text has it.
    std::string subject;
    std::int32_t version = 0;

    friend auto operator<=>(const reference&, const reference&) = default;
};

struct definition {
    format kind = format::avro;
    std::string text;
    std::vector<reference> references;
    json contract = json::object();  // Its `metadata` and `ruleSet`, which ferry only carries.

    // From and to the keys `schemaType`, `schema` and `references`.
    static result<definition> read(const json& object);
    [[nodiscard]] json to_json() const;

    friend bool operator==(const definition&, const definition&) = default;
};

// The text behind a reference. In a list, each comes after those that it refers to.
struct dependency {
    std::string name;
    std::string text;
};

// Two ways may lead to one schema, and a type must be defined only once.
void add_dependency(std::vector<dependency>& list, dependency next);

// A key or a value in a registry's framing starts with a zero byte and the schema's id.
inline constexpr std::size_t frame_bytes = 5;

inline std::optional<std::int32_t> framed_id(std::optional<byte_view> bytes) {
    if (!bytes || bytes->size() < frame_bytes || bytes->front() != 0) {
        return std::nullopt;
    }
    const auto id = load_big_endian<std::int32_t>(bytes->data() + 1);
    return id > 0 ? std::optional{id} : std::nullopt;
}

}  // namespace ferry::schemas
