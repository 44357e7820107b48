#include "base/system/process_metrics.hpp"

#include <chrono>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <fmt/core.h>
#include <sys/resource.h>

#include "base/time.hpp"

namespace ferry {
namespace {

const auto process_began = std::chrono::system_clock::now();

void add_process_metric(std::string& text, std::string_view name, std::string_view help, auto value) {
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n{0} {3}\n", name, help,
                        name.ends_with("_total") ? "counter" : "gauge", value);
}

void add_kernel_status(std::string& text) {
    std::ifstream status{"/proc/self/status"};
    for (std::string line; std::getline(status, line);) {
        std::string key;
        std::int64_t value = 0;
        std::istringstream{line} >> key >> value;
        if (key == "VmRSS:") {
            add_process_metric(text, "process_resident_memory_bytes", "Memory in use.", value * 1024);
        } else if (key == "VmSize:") {
            add_process_metric(text, "process_virtual_memory_bytes", "Address space in use.", value * 1024);
        } else if (key == "Threads:") {
            add_process_metric(text, "process_threads", "Threads of the process.", value);
        }
    }
}

void add_descriptors(std::string& text) {
    std::error_code problem;
    std::int64_t open = -1;  // The listing takes one itself.
    for (std::filesystem::directory_iterator entry{"/proc/self/fd", problem}; !problem && entry != end(entry);
         entry.increment(problem)) {
        ++open;
    }
    if (!problem) {
        add_process_metric(text, "process_open_fds", "Open file descriptors.", open);
    }
    if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        add_process_metric(text, "process_max_fds", "The limit on open file descriptors.", limit.rlim_cur);
    }
}

}  // namespace

std::string process_metrics_text() {
    std::string text =
        "# HELP ferry_build_info 1, with the version as a label.\n"
        "# TYPE ferry_build_info gauge\n"
        "ferry_build_info{version=\"" FERRY_VERSION "\"} 1\n";
    if (timespec used{}; clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used) == 0) {
        add_process_metric(text, "process_cpu_seconds_total", "User and system CPU time.",
                           to_seconds(std::chrono::seconds{used.tv_sec} + duration{used.tv_nsec}));
    }
    add_process_metric(text, "process_start_time_seconds", "When the process began, in seconds since 1970.",
                       to_seconds(process_began.time_since_epoch()));
    add_kernel_status(text);
    add_descriptors(text);
    return text;
}

}  // namespace ferry
