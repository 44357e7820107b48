#pragma once

#include <string>
#include <vector>

#include "base/bytes.hpp"

// An input of several parts. A separator survives mutations that change a part's size, which a length would
// not.
namespace ferry::fuzz {

inline constexpr std::string_view separator = "\n--part--\n";

struct part {
    std::uint8_t kind = 0;  // Its first byte.
    std::string content;
};

inline std::string as_part(std::size_t kind, std::string_view content) {
    return static_cast<char>(kind) + std::string{content} + std::string{separator};
}

inline std::vector<part> parts_of(byte_view input) {
    std::vector<part> parts;
    for (std::string_view rest = as_text(input); !rest.empty();) {
        const std::size_t end = std::min(rest.find(separator, 1), rest.size());
        parts.push_back({static_cast<std::uint8_t>(rest.front()), std::string{rest.substr(1, end - 1)}});
        rest.remove_prefix(std::min(end + separator.size(), rest.size()));
    }
    return parts;
}

}  // namespace ferry::fuzz
