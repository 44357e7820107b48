#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"

namespace ferry::cli {

// What the scripts of `ferry completion` run at each Tab, followed by the words up to the cursor. They know
// no command or option themselves, so they cannot go stale.
inline constexpr std::string_view completion_request = "__complete";

// What may stand for the last of `words`: a line `WORD<tab>MEANING` for each, or `:files`, or `:folders`.
std::string completions(const CLI::App& program, std::vector<std::string> words);

}  // namespace ferry::cli
