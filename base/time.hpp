#pragma once

#include <chrono>
#include <cstdint>

namespace ferry {

using namespace std::chrono_literals;

// Both kinds of time come from an event_loop, never from the standard clocks.
using duration = std::chrono::nanoseconds;
using instant = std::chrono::time_point<std::chrono::steady_clock, duration>;
using wall_time = std::chrono::sys_time<std::chrono::milliseconds>;

constexpr std::int64_t to_millis(duration span) {
    return std::chrono::duration_cast<std::chrono::milliseconds>(span).count();
}

constexpr std::int64_t to_millis(wall_time moment) {
    return moment.time_since_epoch().count();
}

constexpr wall_time wall_time_from_millis(std::int64_t since_epoch) {
    return wall_time{std::chrono::milliseconds{since_epoch}};
}

constexpr double to_seconds(std::chrono::duration<double> span) {
    return span.count();
}

}  // namespace ferry
