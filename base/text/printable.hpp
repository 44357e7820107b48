#pragma once

#include <string>
#include <string_view>

namespace ferry {

// The text as valid UTF-8 that is safe on a terminal: control characters and stray bytes become \xNN.
std::string printable(std::string_view text);

}  // namespace ferry
