#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "base/async/event_loop.hpp"

namespace ferry {

// Threads for work that blocks, started only when needed. Destroying it finishes the work it was given.
// Each job has a coroutine waiting for it, so the callers' own limits bound the queue.
class blocking_pool {
public:
    static constexpr std::size_t threads_max = 8;

    ~blocking_pool();

    void run(callback job);

private:
    void serve();

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<callback> jobs_;
    std::size_t idle_ = 0;
    bool closing_ = false;
    std::vector<std::jthread> threads_;
};

}  // namespace ferry
