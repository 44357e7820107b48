#include "base/text/encoding.hpp"

#include <cstdint>

namespace ferry {
namespace {

void append_utf8(std::string& text, char32_t point) {
    if (point < 0x80) {
        text += static_cast<char>(point);
        return;
    }
    const int followers = 1 + int{point >= 0x800} + int{point >= 0x10000};
    text += static_cast<char>((0xff80U >> followers) | (point >> (6 * followers)));
    for (int left = followers - 1; left >= 0; --left) {
        text += static_cast<char>(0x80U | ((point >> (6 * left)) & 0x3fU));
    }
}

bool is_high_surrogate(char32_t unit) {
    return unit >= 0xd800 && unit < 0xdc00;
}

bool is_low_surrogate(char32_t unit) {
    return unit >= 0xdc00 && unit < 0xe000;
}

std::string from_utf16(std::string_view bytes, bool is_big_endian) {
    std::u16string units;
    for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
        const auto high = static_cast<std::uint8_t>(bytes[is_big_endian ? 0 : 1]);
        const auto low = static_cast<std::uint8_t>(bytes[is_big_endian ? 1 : 0]);
        units += static_cast<char16_t>((high << 8U) | low);
    }
    return utf8_of(std::u16string_view{units}.substr(units.starts_with(u'\ufeff') ? 1 : 0));
}

}  // namespace

std::string utf8_of(std::u16string_view units) {
    std::string text;
    for (std::size_t i = 0; i < units.size(); ++i) {
        char32_t point = units[i];
        if (is_high_surrogate(point) && i + 1 < units.size() && is_low_surrogate(units[i + 1])) {
            point = 0x10000 + ((point - 0xd800) << 10U) + (units[++i] - 0xdc00);
        } else if (is_high_surrogate(point) || is_low_surrogate(point)) {
            point = 0xfffd;
        }
        append_utf8(text, point);
    }
    return text;
}

std::u16string utf16_of_latin1(std::string_view bytes) {
    std::u16string units;
    for (const char each : bytes) {
        units += static_cast<std::uint8_t>(each);
    }
    return units;
}

std::optional<std::string> decoded_if_marked(std::string_view bytes) {
    if (bytes.starts_with("\xef\xbb\xbf")) {
        return std::string{bytes.substr(3)};
    }
    if (bytes.starts_with("\xfe\xff") || (bytes.size() > 1 && bytes[0] == '\0' && bytes[1] != '\0')) {
        return from_utf16(bytes, true);
    }
    if (bytes.starts_with("\xff\xfe") || (bytes.size() > 1 && bytes[0] != '\0' && bytes[1] == '\0')) {
        return from_utf16(bytes, false);
    }
    return std::nullopt;
}

}  // namespace ferry
