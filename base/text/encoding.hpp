#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ferry {

// A surrogate without its partner is left out.
std::string utf8_of(std::u16string_view units);
std::u16string utf16_of_latin1(std::string_view bytes);

// A file as UTF-8 without a mark, if a byte-order mark or UTF-16's zero bytes show its encoding.
std::optional<std::string> decoded_if_marked(std::string_view bytes);

}  // namespace ferry
