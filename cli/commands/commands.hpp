#pragma once

#include <vector>

#include "cli/command.hpp"

namespace ferry::cli {

// Each of these, in a file of its name, declares a command's options and returns what runs it.

struct command {
    const char* name;
    const char* summary;
    action (*define)(CLI::App& options);
};

// In the order of `ferry --help`.
inline std::vector<command> all_commands() {
    return {};
}

}  // namespace ferry::cli
