#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ferry {

// Without the spaces, tabs and line breaks around it.
std::string_view trimmed(std::string_view text);

// These change only ASCII letters.
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

// The trimmed parts between the commas, without the empty ones.
std::vector<std::string> comma_separated(std::string_view text);

}  // namespace ferry
