#pragma once

#include <optional>
#include <string>
#include <string_view>

// RFC 4648.
namespace ferry {

std::string to_base64(std::string_view bytes);
// Nothing if the text is empty, or is not base64 with its padding.
std::optional<std::string> from_base64(std::string_view text);

// The alphabet for URLs, without padding, as in JSON web tokens.
std::string to_base64url(std::string_view bytes);
std::optional<std::string> from_base64url(std::string_view text);

}  // namespace ferry
