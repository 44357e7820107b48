#pragma once

#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace ferry::schemas {

// JSON from peers, read without exceptions. Records are not read with this.

using json = nlohmann::json;

inline constexpr int json_depth_max = 128;

result<json> parse_json(std::string_view text);
// Compact, with keys in order. Stray bytes in its strings are replaced.
std::string text_of(const json& value);

// Null if `object` is none, or lacks the key.
const json& member(const json& object, const std::string& key);
std::optional<std::string> text_at(const json& object, const std::string& key);
std::optional<std::int32_t> number_in(const json& value);
std::optional<std::int32_t> number_at(const json& object, const std::string& key);

}  // namespace ferry::schemas
