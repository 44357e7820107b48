#include "cli/command.hpp"

#include <cstdio>

namespace ferry::cli {

void print(std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
}

}  // namespace ferry::cli
