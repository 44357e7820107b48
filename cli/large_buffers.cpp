#include "cli/large_buffers.hpp"

#include <algorithm>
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
    while (true) {
        const duration idle_before = system.idle_time();
        co_await loop.sleep_for(interval);
        const bool is_idle = system.idle_time() - idle_before > interval * 99 / 100;
        if (is_idle || loop.now() - released >= longest_hold) {
            released = loop.now();
            co_await run_blocking(loop, [] { return malloc_trim(0); });
        }
    }
}

}  // namespace ferry::cli
