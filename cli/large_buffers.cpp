#include "cli/large_buffers.hpp"

#include <algorithm>
#include <ctime>
#include <thread>

#include <malloc.h>

#include "base/async/cross_thread.hpp"

namespace ferry::cli {

void keep_large_buffers() {
    mallopt(M_MMAP_THRESHOLD, 32 * mib);
    mallopt(M_TRIM_THRESHOLD, 64 * mib);
    // Each arena keeps much of its peak. With eight for a core, every new thread of a lane would raise
    // another's.
    mallopt(M_ARENA_MAX, std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, 4));
}

task<> release_unused_buffers(system_environment& system) {
    constexpr duration interval = 5s;
    constexpr duration longest_hold = 30s;
    event_loop& loop = system.env().loop;
    auto released = loop.now();
    for (bool was_idle = false;;) {
        const std::clock_t cpu_before = std::clock();
        co_await loop.sleep_for(interval);
        const bool is_idle =
            static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC < to_seconds(interval) / 20;
        const bool has_fallen_idle = !std::exchange(was_idle, is_idle) && is_idle;
        if (has_fallen_idle || loop.now() - released >= longest_hold) {
            released = loop.now();
            co_await run_blocking(loop, [] { return malloc_trim(0); });
        }
    }
}

}  // namespace ferry::cli
