#include "base/io/address.hpp"

#include <charconv>

#include <arpa/inet.h>

namespace ferry {

result<address> address::parse(std::string_view text) {
    const std::size_t colon = text.rfind(':');
    if (colon == std::string_view::npos || colon == 0) {
        return fail(error_kind::invalid, "\"{}\" is not HOST:PORT; write it like localhost:9092", text);
    }

    std::string_view host = text.substr(0, colon);
    if (host.size() > 2 && host.starts_with('[') && host.ends_with(']')) {
        host = host.substr(1, host.size() - 2);
    } else if (host.find_first_of(":/[], \t") != std::string_view::npos) {
        return fail(error_kind::invalid,
                    "\"{}\" is not HOST:PORT; write one address with no scheme, and IPv6 like [::1]:9092",
                    text);
    }

    const std::string_view digits = text.substr(colon + 1);
    const char* const digits_end = digits.data() + digits.size();
    std::uint16_t port = 0;
    const auto [end, problem] = std::from_chars(digits.begin(), digits_end, port);
    if (problem != std::errc{} || end != digits_end) {
        return fail(error_kind::invalid, "the port in \"{}\" must be a number from 0 to 65535", text);
    }
    return address{std::string{host}, port};
}

std::string address::text() const {
    return host.contains(':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

bool address::is_loopback() const {
    in_addr four{};
    in6_addr six{};
    return host == "localhost" ||
           (inet_pton(AF_INET, host.c_str(), &four) == 1 && ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET) ||
           (inet_pton(AF_INET6, host.c_str(), &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

}  // namespace ferry
