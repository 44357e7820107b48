#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ferry {

using table = std::vector<std::vector<std::string>>;

// One line a row, with the columns aligned and the cells made printable.
std::string table_text(const table& rows, std::string_view indent);

}  // namespace ferry
