#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "base/io/random.hpp"
#include "kafka/security/settings.hpp"

namespace ferry::kafka {

// The name that SaslHandshake uses.
std::string_view name_of(sasl_mechanism mechanism);

// The client's side of one authentication. Send the first message, then pass each reply to answer().
class sasl_exchange {
public:
    virtual ~sasl_exchange() = default;

    virtual std::string first_message() = 0;
    // The next message to send, or nothing once the exchange has succeeded.
    virtual result<std::optional<std::string>> answer(std::string_view challenge) = 0;
};

std::unique_ptr<sasl_exchange> begin_sasl(const sasl_settings& settings, random_source& random);

}  // namespace ferry::kafka
