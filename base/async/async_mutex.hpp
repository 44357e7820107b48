#pragma once

#include <memory>

#include "base/async/condition.hpp"
#include "base/async/task.hpp"

namespace ferry {

// Keeps the coroutines of one loop out of a section that spans a co_await.
class async_mutex {
    struct unlocker {
        void operator()(async_mutex* held) const {
            held->locked_ = false;
            held->released_.notify_all();
        }
    };

public:
    using guard = std::unique_ptr<async_mutex, unlocker>;

    explicit async_mutex(event_loop& loop) : released_{loop} {}

    task<guard> lock() {
        while (locked_) {
            co_await released_.wait();
        }
        locked_ = true;
        co_return guard{this};
    }

private:
    condition released_;
    bool locked_ = false;
};

}  // namespace ferry
