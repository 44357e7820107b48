#include "base/text/printable.hpp"

#include <array>
#include <bit>

#include <fmt/core.h>

namespace ferry {
namespace {

// The length of the printable character that the text starts with, or 0.
std::size_t printable_length(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text.front());
    if (lead < 0x80) {
        return lead >= 0x20 && lead != 0x7f ? 1 : 0;
    }
    const auto length = static_cast<std::size_t>(std::countl_one(lead));
    if (length < 2 || length > 4 || length > text.size()) {
        return 0;
    }
    char32_t point = lead & (0x7fU >> length);
    for (const char next : text.substr(1, length - 1)) {
        if ((next & 0xc0) != 0x80) {
            return 0;
        }
        point = point << 6 | (next & 0x3f);
    }
    // Anything lower is an overlong form or, below U+00A0, a control character.
    constexpr std::array<char32_t, 5> lowest{0, 0, 0xa0, 0x800, 0x10000};
    const bool surrogate = point >= 0xd800 && point <= 0xdfff;
    return point >= lowest.at(length) && point <= 0x10ffff && !surrogate ? length : 0;
}

}  // namespace

std::string printable(std::string_view text) {
    std::string safe;
    safe.reserve(text.size());
    while (!text.empty()) {
        if (const std::size_t length = printable_length(text); length > 0) {
            safe += text.substr(0, length);
            text.remove_prefix(length);
        } else {
            safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
            text.remove_prefix(1);
        }
    }
    return safe;
}

}  // namespace ferry
