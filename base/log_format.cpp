#include "base/log_format.hpp"

#include <array>
#include <utility>

#include <fmt/chrono.h>

namespace ferry::log {
namespace {

constexpr std::array level_names{"debug", "info", "warning", "error"};

// A printable text has no control characters, so these two are all that JSON needs escaped.
std::string json_escaped(std::string_view text) {
    std::string escaped;
    for (const char each : text) {
        if (each == '"' || each == '\\') {
            escaped += '\\';
        }
        escaped += each;
    }
    return escaped;
}

}  // namespace

std::string line_of(const event& what, wall_time when, format style) {
    const std::int64_t millis = to_millis(when);
    const std::string time =
        fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z", fmt::gmtime(std::time_t{millis / 1000}), millis % 1000);
    const char* const severity = level_names.at(std::to_underlying(what.severity));
    if (style == format::json) {
        const std::string count = what.repeats == 0 ? "" : fmt::format(R"(,"repeats":{})", what.repeats);
        return fmt::format(R"({{"time":"{}","level":"{}","message":"{}"{}}})", time, severity,
                           json_escaped(what.message), count) +
               '\n';
    }
    const std::string count = what.repeats == 0 ? "" : fmt::format(" (repeats: {})", what.repeats);
    return fmt::format("{} {:<7} {}{}\n", time, severity, what.message, count);
}

bool repeat_filter::admits(const event& what, instant now) {
    if (const auto known = tallies_.find(what.message); known != tallies_.end()) {
        ++known->second.left_out;
        return false;
    }
    if (tallies_.size() < messages_max) {
        tallies_[what.message] = {what.severity, now};
    }
    return true;
}

std::vector<event> repeat_filter::take_counts(instant now) {
    std::erase_if(tallies_, [now](const auto& entry) {
        return entry.second.left_out == 0 && now - entry.second.period_began >= period;
    });
    std::vector<event> counts;
    for (auto& [message, counted] : tallies_) {
        if (now - counted.period_began >= period) {
            counts.push_back({counted.severity, message, std::exchange(counted.left_out, 0)});
            counted.period_began = now;
        }
    }
    return counts;
}

}  // namespace ferry::log
