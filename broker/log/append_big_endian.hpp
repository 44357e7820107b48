#pragma once

#include <array>
#include <string>

#include "base/bytes.hpp"

namespace ferry::broker {

template <std::integral T>
void append_big_endian(std::string& to, T value) {
    std::array<std::uint8_t, sizeof value> digits;
    store_big_endian(digits.data(), value);
    to += as_text(digits);
}

}  // namespace ferry::broker
