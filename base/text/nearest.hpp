#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ferry {

// The candidate that takes the fewest edits to reach, if it is close enough to be what was meant.
std::optional<std::string> nearest(std::string_view word, std::span<const std::string> candidates);

// What to say after a word that is none of the candidates: `did you mean "a"?` or `use one of: a, b`.
std::string suggestion(std::string_view word, std::span<const std::string> candidates);

}  // namespace ferry
