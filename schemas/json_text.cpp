#include "schemas/json_text.hpp"

#include <algorithm>
#include <utility>

namespace ferry::schemas {
namespace {

// The library's copies and comparisons recurse, so depth is refused before it sees the text.
bool is_too_deep(std::string_view text) {
    int depth = 0;
    bool is_in_string = false;
    for (std::size_t at = 0; at < text.size() && depth <= json_depth_max; ++at) {
        const char each = text[at];
        if (each == '\\') {
            ++at;
        } else if (each == '"') {
            is_in_string = !is_in_string;
        } else if (!is_in_string) {
            depth +=
                static_cast<int>(each == '[' || each == '{') - static_cast<int>(each == ']' || each == '}');
        }
    }
    return depth > json_depth_max;
}

}  // namespace

result<json> parse_json(std::string_view text) {
    if (is_too_deep(text)) {
        return fail(error_kind::too_large, "its JSON is nested more than {} deep", json_depth_max);
    }
    json value = json::parse(text, nullptr, false);
    if (value.is_discarded()) {
        return fail(error_kind::malformed, "it is not valid JSON");
    }
    return result<json>{std::in_place, std::move(value)};
}

std::string text_of(const json& value) {
    return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

const json& member(const json& object, const std::string& key) {
    static const json nothing;
    const auto found = object.find(key);
    return found == object.end() ? nothing : *found;
}

std::optional<std::string> text_at(const json& object, const std::string& key) {
    const json& value = member(object, key);
    return value.is_string() ? std::optional{value.get<std::string>()} : std::nullopt;
}

std::optional<std::int32_t> number_in(const json& value) {
    const bool fits = value.is_number_unsigned() ? std::in_range<std::int32_t>(value.get<std::uint64_t>())
                                                 : value.is_number_integer() &&
                                                       std::in_range<std::int32_t>(value.get<std::int64_t>());
    return fits ? std::optional{value.get<std::int32_t>()} : std::nullopt;
}

std::optional<std::int32_t> number_at(const json& object, const std::string& key) {
    return number_in(member(object, key));
}

}  // namespace ferry::schemas
