#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "kafka/security/settings.hpp"

namespace ferry::kafka {

// The name that SaslHandshake uses.
std::string_view name_of(sasl_mechanism mechanism);

// The client's side of one authentication. Send the first message, then pass each reply to answer().
class sasl_exchange {
public:
    virtual ~sasl_exchange() = default;

    virtual std::string first_message() = 0;
    // The next message to send, or nothing once the exchange has succeeded. It may block.
    virtual result<std::optional<std::string>> answer(std::string_view challenge) = 0;
    // For the broker's words, which may quote what it was sent.
    [[nodiscard]] virtual std::string without_secrets(std::string text) const { return text; }
};

// RFC 4616.
std::unique_ptr<sasl_exchange> begin_plain(const std::string& username, std::string password);

// RFC 7628, with the extensions of KIP-342.
std::unique_ptr<sasl_exchange> begin_oauthbearer(std::string token,
                                                 const std::map<std::string, std::string>& extensions);

}  // namespace ferry::kafka
