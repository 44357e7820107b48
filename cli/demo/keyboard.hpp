#pragma once

#include <array>
#include <optional>
#include <string>

#include <poll.h>
#include <unistd.h>

namespace ferry::cli {

// Lines from standard input, without waiting for them.
class keyboard {
public:
    std::optional<std::string> next_line() {
        // A job in the background that read its terminal would be stopped.
        const bool may_read = isatty(STDIN_FILENO) == 0 || tcgetpgrp(STDIN_FILENO) == getpgrp();
        pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
        if (may_read && !typed_.contains('\n') && poll(&input, 1, 0) > 0) {
            std::array<char, line_length_max> buffer{};
            const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
            typed_ =
                typed_.substr(0, line_length_max) + std::string(buffer.data(), std::max<ssize_t>(count, 0));
        }
        const std::size_t end = typed_.find('\n');
        if (end == std::string::npos) {
            return std::nullopt;
        }
        std::string line = typed_.substr(0, end);
        typed_.erase(0, end + 1);
        return line;
    }

private:
    static constexpr std::size_t line_length_max = 256;

    std::string typed_;
};

}  // namespace ferry::cli
