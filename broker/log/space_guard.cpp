#include "broker/log/space_guard.hpp"

#include "base/log.hpp"

namespace ferry::broker {

space_guard::space_guard(event_loop& loop, std::shared_ptr<data_directory> directory)
    : loop_{loop}, directory_{std::move(directory)}, filled_{loop}, tasks_{loop} {
    tasks_.spawn(keep_reserve());
}

task<bool> space_guard::absorb(error failure) {
    if (failure.kind != error_kind::disk_full) {
        co_return false;
    }
    note_full(failure);
    const result<> released =
        co_await run_blocking(loop_, [directory = directory_] { return directory->release_reserve(); });
    co_return released.has_value();
}

task<> space_guard::keep_reserve() {
    while (true) {
        const result<> taken =
            co_await run_blocking(loop_, [directory = directory_] { return directory->take_reserve(); });
        if (!taken && taken.error().kind == error_kind::disk_full) {
            note_full(taken.error());
        } else {
            if (std::exchange(full_, false)) {
                log::info("{} has room again, and takes writes.", directory_->path());
            }
            co_await filled_.wait();
        }
        co_await loop_.sleep_for(retry_interval);
    }
}

void space_guard::note_full(const error& cause) {
    if (!std::exchange(full_, true)) {
        log::error(
            "the disk is full: {}. Producers are refused and consumers are served. Free some space, or "
            "delete topics or records; writes then resume by themselves.",
            cause.message);
    }
    filled_.notify_all();
}

}  // namespace ferry::broker
