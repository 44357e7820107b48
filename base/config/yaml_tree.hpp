#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace ferry::config {

inline constexpr std::size_t nesting_max = 32;
// Counted with aliases expanded, since a few lines of them can stand for billions of values.
inline constexpr std::size_t values_max = 200'000;
inline constexpr std::size_t expanded_bytes_max = 16 << 20;

enum class yaml_kind : std::uint8_t { null, scalar, list, map };

// A YAML value with its aliases and merge keys expanded. Repeated keys are kept.
struct yaml_value {
    yaml_kind kind = yaml_kind::null;
    int line = 1;     // In a map, that of the key.
    std::string key;  // In a map.
    std::string text;
    std::vector<yaml_value> children;
};

// An error starts with the line number and a colon.
result<yaml_value> parse_yaml(std::string_view text);
// Those of its documents that are not empty.
result<std::vector<yaml_value>> parse_yaml_documents(std::string_view text);

}  // namespace ferry::config
