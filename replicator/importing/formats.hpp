#pragma once

#include <string>
#include <vector>

#include "base/config/yaml_tree.hpp"
#include "replicator/importing/mirror.hpp"
#include "replicator/importing/sheet.hpp"

namespace ferry::replicator::importing {

// Each of these is in a file of its format's name, and notes its refusals in the sheet.

setting_map read_properties(sheet& owner, const std::string& file, std::string_view bytes);
std::vector<mirror> mirrors_of_properties(sheet& owner, const std::string& file, const setting_map& all);

// One for each connector in the value.
std::vector<setting_map> read_connectors(sheet& owner, const std::string& file,
                                         const config::yaml_value& root);
// `worker` is from the Connect worker's own file, and may be empty.
std::vector<mirror> mirrors_of_connectors(sheet& owner, const std::vector<setting_map>& connectors,
                                          const setting_map& worker);

std::vector<mirror> mirrors_of_resources(sheet& owner, const std::string& file,
                                         const config::yaml_value& root);

// Null if there is none. Of a repeated key, the last.
inline const config::yaml_value* member_of(const config::yaml_value& map, std::string_view key) {
    const config::yaml_value* found = nullptr;
    for (const config::yaml_value& each : map.children) {
        found = each.key == key ? &each : found;
    }
    return found;
}

// A list becomes its items with commas between.
inline std::string text_of(const config::yaml_value& value) {
    std::string text = value.text;
    for (const config::yaml_value& item : value.children) {
        text += (text.empty() ? "" : ",") + item.text;
    }
    return text;
}

}  // namespace ferry::replicator::importing
