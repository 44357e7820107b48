#pragma once

#include <map>
#include <string>
#include <string_view>

namespace ferry::kafka {

// The strings and whole numbers at the top of a JSON object, as text. Empty for anything but an object.
std::map<std::string, std::string> json_fields(std::string_view text);

}  // namespace ferry::kafka
