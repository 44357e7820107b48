#pragma once

#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/time.hpp"

namespace ferry {

inline constexpr std::size_t command_output_bytes_max = 64 * kib;

// Runs a program, without a shell, and gives its standard output. Blocks. One that passes a limit is killed.
// Its standard error is dropped, since it may hold secrets.
result<std::string> run_command(std::vector<std::string> words, duration time_limit);

}  // namespace ferry
