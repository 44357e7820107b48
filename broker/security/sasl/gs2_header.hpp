#pragma once

#include <string>
#include <string_view>

#include "base/error.hpp"

// How SCRAM and OAUTHBEARER begin (RFC 5801).
namespace ferry::broker {

struct gs2_header {
    std::string text;
    std::string acting_for;  // Empty if the client speaks for itself.
};

// Takes it off the front. A client that insists on channel binding is refused.
result<gs2_header> take_gs2_header(std::string_view& message);

// Undoes the escapes for commas and equals signs.
result<std::string> parse_sasl_name(std::string_view escaped);

}  // namespace ferry::broker
