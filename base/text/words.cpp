#include "base/text/words.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>

namespace ferry {

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n\f";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lower_case(std::string_view text) {
    std::string changed{text};
    std::ranges::transform(changed, changed.begin(), [](unsigned char each) { return std::tolower(each); });
    return changed;
}

std::string upper_case(std::string_view text) {
    std::string changed{text};
    std::ranges::transform(changed, changed.begin(), [](unsigned char each) { return std::toupper(each); });
    return changed;
}

std::vector<std::string> comma_separated(std::string_view text) {
    std::vector<std::string> parts;
    for (const auto each : std::views::split(text, ',')) {
        if (const std::string_view part = trimmed({each.begin(), each.end()}); !part.empty()) {
            parts.emplace_back(part);
        }
    }
    return parts;
}

}  // namespace ferry
