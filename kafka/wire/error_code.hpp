#pragma once

#include <cstdint>
#include <string>

#include "base/error.hpp"

namespace ferry::kafka {

// A peer may send a value that is not listed.
enum class error_code : std::int16_t {
#define KAFKA_ERROR(code, name, text, retriable) name = (code),
#include "kafka/wire/error_codes.inc"
#undef KAFKA_ERROR
};

// As Kafka's documentation spells it, so that it can be searched for.
std::string name_of(error_code code);
bool is_retriable(error_code code);

// A broker's refusal as one of our errors. `detail` is the broker's own message, if it gave one.
error to_error(error_code code, std::string_view detail = {});

inline result<> check(error_code code) {
    return code == error_code::none ? result<>{} : fail(to_error(code));
}

// `none` for a failure that no broker reported.
inline error_code code_of(const error& failure) {
    return error_code{failure.peer_code};
}

}  // namespace ferry::kafka
