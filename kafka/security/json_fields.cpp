#include "kafka/security/json_fields.hpp"

#include <nlohmann/json.hpp>

namespace ferry::kafka {

std::map<std::string, std::string> json_fields(std::string_view text) {
    std::map<std::string, std::string> fields;
    const auto parsed = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
    if (!parsed.is_object()) {
        return fields;
    }
    for (const auto& [name, value] : parsed.items()) {
        if (value.is_string()) {
            fields[name] = value.get<std::string>();
        } else if (value.is_number_integer()) {
            fields[name] = std::to_string(value.get<std::int64_t>());
        }
    }
    return fields;
}

}  // namespace ferry::kafka
