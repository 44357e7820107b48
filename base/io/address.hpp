#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace ferry {

// A host as it was written, not yet resolved, and a port.
struct address {
    std::string host;
    std::uint16_t port = 0;

    // Takes host:port and [ipv6]:port.
    static result<address> parse(std::string_view text);
    [[nodiscard]] std::string text() const;
    // Whether the host is written so that only this machine reaches it.
    [[nodiscard]] bool is_loopback() const;
    // One can listen there, but not connect.
    [[nodiscard]] bool is_wildcard() const { return host == "0.0.0.0" || host == "::"; }

    friend auto operator<=>(const address&, const address&) = default;
};

}  // namespace ferry
