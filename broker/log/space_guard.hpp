#pragma once

#include "base/async/cross_thread.hpp"
#include "base/async/task_group.hpp"
#include "broker/log/data_directory.hpp"

namespace ferry::broker {

// Knows whether the disk is full. Producers are refused from the first write that finds no room until the
// directory has its reserve again, so the space of the reserve is left for what frees more.
class space_guard {
public:
    static constexpr duration retry_interval = 500ms;

    space_guard(event_loop& loop, std::shared_ptr<data_directory> directory);

    [[nodiscard]] bool full() const { return full_; }

    // Call it with any failure of the disk. True if that was for lack of space, and the reserve is now free.
    task<bool> absorb(error failure);

    // Runs blocking work that may use the reserve, twice if need be.
    template <class Work>
    task<result<>> run_with_reserve(Work work) {
        const result<> first = co_await run_blocking(loop_, work);
        if (first || !co_await absorb(first.error())) {
            co_return first;
        }
        co_return co_await run_blocking(loop_, std::move(work));
    }

private:
    task<> keep_reserve();
    void note_full(const error& cause);

    event_loop& loop_;
    std::shared_ptr<data_directory> directory_;
    bool full_ = false;
    condition filled_;
    task_group tasks_;
};

}  // namespace ferry::broker
