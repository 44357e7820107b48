#include "base/system/run_command.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <thread>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ferry {
namespace {

using command_clock = std::chrono::steady_clock;

result<pid_t> spawn_command(std::vector<std::string>& words, int output) {
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) {
        arguments.push_back(word.data());
    }
    arguments.push_back(nullptr);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    // Asio's sockets would otherwise be inherited, and stay open after ferry has closed them.
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    // A group of its own, so that a kill reaches what a script has started.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    pid_t child = 0;
    const int problem =
        posix_spawnp(&child, arguments.front(), &files, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (problem != 0) {
        return fail(error_kind::not_found, "cannot be started: {}", std::generic_category().message(problem));
    }
    return child;
}

result<std::string> read_command_output(int from, instant deadline) {
    std::string output;
    std::array<char, 4 * kib> block{};
    while (command_clock::now() < deadline) {
        pollfd waiting{.fd = from, .events = POLLIN};
        if (poll(&waiting, 1, static_cast<int>(to_millis(deadline - command_clock::now()) + 1)) <= 0) {
            continue;
        }
        const ssize_t count = read(from, block.data(), block.size());
        if (count == 0) {
            return output;
        }
        output.append(block.data(), std::max<ssize_t>(count, 0));
        if (output.size() > command_output_bytes_max) {
            return fail(error_kind::too_large, "printed more than {} bytes", command_output_bytes_max);
        }
    }
    return fail(error_kind::timed_out, "did not end in time");
}

// Gives the wait status.
int end_command(pid_t child, instant deadline) {
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (command_clock::now() >= deadline) {
            kill(-child, SIGKILL);
        }
        std::this_thread::sleep_for(2ms);
    }
    return status;
}

}  // namespace

result<std::string> run_command(std::vector<std::string> words, duration time_limit) {
    const instant deadline = command_clock::now() + time_limit;
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        return fail(error_kind::io, "cannot make a pipe: {}", std::generic_category().message(errno));
    }
    const result<pid_t> child = spawn_command(words, ends[1]);
    close(ends[1]);
    result<std::string> output = child ? read_command_output(ends[0], deadline) : fail(child.error());
    close(ends[0]);

    const int status = child ? end_command(*child, output ? deadline : instant{}) : 0;
    if (!output) {
        return fail(output.error().kind, "{} {}", words.front(), output.error().message);
    }
    if (status != 0) {
        return fail(error_kind::refused, "{} ended with {} {}. Run it by hand to see why", words.front(),
                    WIFEXITED(status) ? "status" : "signal",
                    WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    }
    return output;
}

}  // namespace ferry
