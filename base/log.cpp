#include "base/log.hpp"

#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <thread>

#include "base/log_format.hpp"
#include "base/text/printable.hpp"

namespace ferry::log {
namespace {

constexpr duration count_check_interval = 1s;

// The log is about the process, not part of its logic, so it reads the real clocks.
class log_writer {
public:
    ~log_writer() {
        const std::scoped_lock turn{mutex_};
        print_counts(std::chrono::steady_clock::now() + repeat_filter::period);
    }

    void write(const event& what) {
        const std::scoped_lock turn{mutex_};
        if (what.severity < level::warning) {
            print(what);
            return;
        }
        const instant now = std::chrono::steady_clock::now();
        if (!counter_.joinable()) {
            counter_ = std::jthread{[this](const std::stop_token& stop) { keep_printing_counts(stop); }};
        }
        if (repeats_.admits(what, now)) {
            print(what);
        }
    }

    std::atomic<level> lowest = level::info;
    std::atomic<format> style = format::text;

private:
    void print(const event& what) const {
        const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
        std::fputs(line_of(what, now, style).c_str(), stderr);
    }

    void print_counts(instant now) {
        for (const event& count : repeats_.take_counts(now)) {
            print(count);
        }
    }

    // The last count of a trouble that has passed must not wait for the next line.
    void keep_printing_counts(const std::stop_token& stop) {
        std::unique_lock turn{mutex_};
        std::condition_variable_any stopped;
        while (!stopped.wait_for(turn, stop, count_check_interval, [&] { return stop.stop_requested(); })) {
            print_counts(std::chrono::steady_clock::now());
        }
    }

    std::mutex mutex_;
    repeat_filter repeats_;
    std::jthread counter_;
};

log_writer& the_log() {
    static log_writer instance;
    return instance;
}

}  // namespace

void set_level(level lowest) {
    the_log().lowest = lowest;
}

void set_format(format chosen) {
    the_log().style = chosen;
}

void write(level severity, fmt::string_view text, fmt::format_args args) {
    if (severity >= the_log().lowest) {
        the_log().write({severity, printable(fmt::vformat(text, args))});
    }
}

}  // namespace ferry::log
