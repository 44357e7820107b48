#include "base/text/base64.hpp"

#include <algorithm>
#include <cstdint>

#include <openssl/evp.h>

#include "base/bytes.hpp"

namespace ferry {

std::string to_base64(std::string_view bytes) {
    std::string text(4 * (bytes.size() / 3 + 1) + 1, '\0');
    text.resize(EVP_EncodeBlock(reinterpret_cast<std::uint8_t*>(text.data()), as_bytes(bytes).data(),
                                static_cast<int>(bytes.size())));
    return text;
}

std::optional<std::string> from_base64(std::string_view text) {
    std::string bytes(text.size(), '\0');
    const int padded_size = EVP_DecodeBlock(reinterpret_cast<std::uint8_t*>(bytes.data()),
                                            as_bytes(text).data(), static_cast<int>(text.size()));
    const int padding = text.ends_with("==") ? 2 : (text.ends_with('=') ? 1 : 0);
    if (padded_size <= padding) {
        return std::nullopt;
    }
    bytes.resize(padded_size - padding);
    return bytes;
}

std::string to_base64url(std::string_view bytes) {
    std::string text = to_base64(bytes);
    std::ranges::replace(text, '+', '-');
    std::ranges::replace(text, '/', '_');
    std::erase(text, '=');
    return text;
}

std::optional<std::string> from_base64url(std::string_view text) {
    std::string padded{text};
    std::ranges::replace(padded, '-', '+');
    std::ranges::replace(padded, '_', '/');
    padded.append((4 - padded.size() % 4) % 4, '=');
    return from_base64(padded);
}

}  // namespace ferry
