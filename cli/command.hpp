#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace CLI {
class App;
}

namespace ferry::cli {

enum class exit_status : std::uint8_t { done = 0, failed = 1, bad_usage = 2 };

// What a command does once its options are parsed. main prints an error, and exits with `bad_usage` if its
// kind is `invalid` and with `failed` otherwise.
using action = std::function<result<exit_status>()>;

// Writes to standard output at once.
void print(std::string_view text);

}  // namespace ferry::cli
