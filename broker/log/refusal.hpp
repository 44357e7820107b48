#pragma once

#include <expected>
#include <string>

#include "base/error.hpp"
#include "kafka/wire/error_code.hpp"

namespace ferry::broker {

using kafka::error_code;

// The broker's "no" to a client. The code picks the client's next step; the message is for its operator.
struct refusal {
    error_code code;
    std::string message;
};

// Works with TRY and CO_TRY, as `result` does.
template <class T = void>
using outcome = std::expected<T, refusal>;

template <class... Args>
[[nodiscard]] std::unexpected<refusal> refuse(error_code code, fmt::format_string<Args...> text,
                                              Args&&... args) {
    return std::unexpected(refusal{code, fmt::vformat(text, fmt::make_format_args(args...))});
}

[[nodiscard]] inline std::unexpected<refusal> refuse(error_code code) {
    return std::unexpected(refusal{code, {}});
}

[[nodiscard]] inline std::unexpected<refusal> refuse_for_storage(const error& cause) {
    return std::unexpected(refusal{error_code::kafka_storage_error, cause.message});
}

template <class T>
error_code code_of(const outcome<T>& answer) {
    return answer ? error_code::none : answer.error().code;
}

}  // namespace ferry::broker
