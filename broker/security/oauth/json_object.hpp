#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

namespace ferry::broker {

// An empty object if the text is not one. What is nested deeply is left out.
inline nlohmann::json parse_json_object(std::string_view text) {
    constexpr int depth_max = 8;
    const auto is_shallow = [](int depth, nlohmann::json::parse_event_t, nlohmann::json&) {
        return depth <= depth_max;
    };
    nlohmann::json parsed = nlohmann::json::parse(text, is_shallow, false);
    return parsed.is_object() ? parsed : nlohmann::json::object();
}

// Empty if it is missing, or is not a string.
inline std::string text_field(const nlohmann::json& object, const std::string& name) {
    const auto found = object.find(name);
    return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

}  // namespace ferry::broker
