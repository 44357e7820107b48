#include "base/text/table.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text/printable.hpp"

namespace ferry {

std::string table_text(const table& rows, std::string_view indent) {
    std::vector<std::size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column) {
            widths[column] = std::max(widths[column], printable(row[column]).size());
        }
    }
    std::string text;
    for (const auto& row : rows) {
        std::string line{indent};
        for (std::size_t column = 0; column < row.size(); ++column) {
            line += fmt::format("{:{}}  ", printable(row[column]), widths[column]);
        }
        text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
    }
    return text;
}

}  // namespace ferry
