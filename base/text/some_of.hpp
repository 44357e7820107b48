#pragma once

#include <span>
#include <string>

namespace ferry {

// "a, b, c and 97 more"
std::string some_of(std::span<const std::string> names, std::size_t shown_max);

}  // namespace ferry
