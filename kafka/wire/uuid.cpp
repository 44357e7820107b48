#include "kafka/wire/uuid.hpp"

namespace ferry::kafka {
namespace {

constexpr std::string_view url_safe_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
constexpr std::size_t uuid_text_length = 22;

}  // namespace

std::string uuid::text() const {
    std::string digits;
    unsigned pending = 0;
    int pending_bits = 0;
    for (const std::uint8_t byte : bytes) {
        pending = pending << 8 | byte;
        for (pending_bits += 8; pending_bits >= 6; pending_bits -= 6) {
            digits += url_safe_digits[pending >> (pending_bits - 6) & 63];
        }
    }
    return digits + url_safe_digits[pending << (6 - pending_bits) & 63];
}

std::optional<uuid> uuid::parse(std::string_view text) {
    if (text.size() != uuid_text_length ||
        text.find_first_not_of(url_safe_digits) != std::string_view::npos) {
        return std::nullopt;
    }
    uuid id;
    auto* next = id.bytes.begin();
    std::size_t pending = 0;
    int pending_bits = 0;
    for (const char digit : text) {
        pending = pending << 6 | url_safe_digits.find(digit);
        pending_bits += 6;
        if (pending_bits >= 8) {
            pending_bits -= 8;
            *next++ = static_cast<std::uint8_t>(pending >> pending_bits);
        }
    }
    return id;
}

}  // namespace ferry::kafka
