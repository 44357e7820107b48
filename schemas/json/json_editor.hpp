#pragma once

#include "schemas/field_rule.hpp"

namespace ferry::schemas {

// Appends the text with the rule applied, and gives how many fields it applied to. All else is kept byte for
// byte. The text must be one object or list, in UTF-8, whose strings and brackets are closed. The objects on
// the paths are checked in full.
result<std::size_t> edit_json(const field_rule& rule, std::string_view text, std::string& into);

}  // namespace ferry::schemas
