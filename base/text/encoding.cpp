#include "base/text/encoding.hpp"

#include <cstdint>

#include <boost/locale/encoding_utf.hpp>

namespace ferry {
namespace {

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
    return boost::locale::conv::utf_to_utf<char>(units.begin(), units.end());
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
