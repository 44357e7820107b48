#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace ferry::config {

struct property {
    std::string key;
    std::string value;  // With the spaces at its end.
    int line = 0;
    bool lost_backslash = false;  // Java drops one that stands before an ordinary character.
};

// Java's properties format, as UTF-8 and in the file's order. The file is ISO-8859-1 unless it is marked as
// Unicode. An error starts with the line number and a colon.
result<std::vector<property>> parse_properties(std::string_view bytes);

}  // namespace ferry::config
