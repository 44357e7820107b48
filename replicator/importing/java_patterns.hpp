#pragma once

#include <optional>
#include <string>
#include <vector>

#include "replicator/importing/sheet.hpp"

namespace ferry::replicator::importing {

// A list of Java's patterns as RE2 patterns that match the same names. What RE2 lacks is refused.
std::optional<std::vector<std::string>> read_pattern_list(const key_reader& keys, const std::string& name);

// A pattern that matches just this text.
std::string quoted_pattern(std::string_view text);

// To ferry, a pattern that spells a name out outranks the excludes. This hides it where that would matter.
void let_excludes_win(std::vector<std::string>& includes, const std::vector<std::string>& excludes);

}  // namespace ferry::replicator::importing
