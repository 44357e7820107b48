#include "broker/coordination/key_partition.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace ferry::broker {
namespace {

// Bytes that are not UTF-8 give some value, which is all that a hash needs.
std::uint32_t take_code_point(std::string_view& text) {
    const auto first = static_cast<std::uint8_t>(text.front());
    const int leading_ones = std::countl_one(first);
    const std::size_t length = std::clamp<std::size_t>(leading_ones, 1, text.size());
    std::uint32_t point = first & (0x7fU >> leading_ones);
    for (const char next : text.substr(1, length - 1)) {
        point = point << 6 | (static_cast<std::uint8_t>(next) & 0x3fU);
    }
    text.remove_prefix(length);
    return point;
}

// Java's String.hashCode, which is defined on UTF-16.
std::int32_t java_string_hash(std::string_view text) {
    std::uint32_t hash = 0;
    while (!text.empty()) {
        std::uint32_t point = take_code_point(text);
        if (point >= 0x10000) {
            hash = hash * 31 + (0xd800 + ((point - 0x10000) >> 10));
            point = 0xdc00 + (point & 0x3ff);
        }
        hash = hash * 31 + point;
    }
    return static_cast<std::int32_t>(hash);
}

}  // namespace

std::int32_t partition_for_key(std::string_view key, std::size_t partition_count) {
    const std::int32_t hash = java_string_hash(key);
    return (hash == INT32_MIN ? 0 : std::abs(hash)) % static_cast<std::int32_t>(partition_count);
}

}  // namespace ferry::broker
