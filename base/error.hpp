#pragma once

#include <cstdint>
#include <expected>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>

namespace ferry {

// What a caller can do about a failure. The message carries the detail.
enum class error_kind : std::uint8_t {
    invalid,      // The user's input is wrong.
    unreachable,  // A peer cannot be reached, or dropped the connection.
    timed_out,
    malformed,    // Bytes from a peer or a disk do not parse.
    too_large,    // A stated limit was passed.
    unsupported,  // The peer lacks the feature.
    denied,       // Authentication or authorization failed.
    refused,      // The peer understood and said no.
    not_found,
    in_use,
    disk_full,
    io,
};

struct error {
    error_kind kind;
    std::string message;
    std::int16_t peer_code = 0;  // The peer's own error code, where it gave one.

    // The same error, with the place where it happened in front.
    [[nodiscard]] error within(std::string_view place) const {
        return {kind, fmt::format("{}: {}", place, message), peer_code};
    }
};

template <class T = void>
using result = std::expected<T, error>;

template <class... Args>
[[nodiscard]] std::unexpected<error> fail(error_kind kind, fmt::format_string<Args...> text, Args&&... args) {
    return std::unexpected(error{kind, fmt::vformat(text, fmt::make_format_args(args...))});
}

[[nodiscard]] inline std::unexpected<error> fail(error cause) {
    return std::unexpected(std::move(cause));
}

}  // namespace ferry

// TRY passes a failed result on to the caller; TRY_ASSIGN also unwraps a good one. Coroutines use CO_.
//   TRY(file.sync());
//   CO_TRY_ASSIGN(const auto reply, co_await broker.send(request));
#define TRY(...) FERRY_TRY(return, __VA_ARGS__)
#define CO_TRY(...) FERRY_TRY(co_return, __VA_ARGS__)
#define TRY_ASSIGN(target, ...) FERRY_TRY_ASSIGN(return, FERRY_UNIQUE(__COUNTER__), target, __VA_ARGS__)
#define CO_TRY_ASSIGN(target, ...) FERRY_TRY_ASSIGN(co_return, FERRY_UNIQUE(__COUNTER__), target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are keywords and declarations.
#define FERRY_JOIN(left, right) left##right
#define FERRY_UNIQUE(number) FERRY_JOIN(ferry_outcome_, number)
#define FERRY_TRY(leave, ...)                                        \
    do {                                                             \
        if (auto ferry_outcome = (__VA_ARGS__); !ferry_outcome) {    \
            leave std::unexpected(std::move(ferry_outcome).error()); \
        }                                                            \
    } while (false)
#define FERRY_TRY_ASSIGN(leave, outcome, target, ...)      \
    auto outcome = (__VA_ARGS__);                          \
    if (!outcome) {                                        \
        leave std::unexpected(std::move(outcome).error()); \
    }                                                      \
    target = *std::move(outcome)
// NOLINTEND(bugprone-macro-parentheses)
