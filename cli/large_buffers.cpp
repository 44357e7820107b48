#include "cli/large_buffers.hpp"

#include <malloc.h>

#include "base/async/cross_thread.hpp"

namespace ferry::cli {

void keep_large_buffers() {
    mallopt(M_MMAP_THRESHOLD, 32 * mib);
    mallopt(M_TRIM_THRESHOLD, 64 * mib);
}

task<> release_buffers_when_idle(system_environment& system) {
    constexpr duration interval = 5s;
    event_loop& loop = system.env().loop;
    while (true) {
        const duration idle_before = system.idle_time();
        co_await loop.sleep_for(interval);
        if (system.idle_time() - idle_before > interval * 99 / 100) {
            co_await run_blocking(loop, [] { return malloc_trim(0); });
        }
    }
}

}  // namespace ferry::cli
