#include "base/text/some_of.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace ferry {

std::string some_of(std::span<const std::string> names, std::size_t shown_max) {
    const std::size_t shown = std::min(names.size(), shown_max);
    return fmt::format("{}{}", fmt::join(names.first(shown), ", "),
                       shown < names.size() ? fmt::format(" and {} more", names.size() - shown) : "");
}

}  // namespace ferry
