#include "base/async/task_group.hpp"

namespace ferry {

// A coroutine that starts at once and frees itself at its end.
struct task_group::member {
    struct promise_type {
        member get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
        std::suspend_never initial_suspend() noexcept { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() noexcept { std::terminate(); }
    };

    std::coroutine_handle<> frame;
};

task_group::member task_group::run(task<> work, frame_list::iterator place) {
    co_await loop_.yield();
    co_await work;
    frames_.erase(place);
    if (frames_.empty()) {
        emptied_.notify_all();
    }
}

void task_group::spawn(task<> work) {
    const auto place = frames_.emplace(frames_.end());
    *place = run(std::move(work), place).frame;
}

void task_group::cancel() {
    while (!frames_.empty()) {
        const std::coroutine_handle<> newest = frames_.back();
        frames_.pop_back();
        newest.destroy();
    }
    emptied_.notify_all();
}

task<> task_group::join() {
    while (!frames_.empty()) {
        co_await emptied_.wait();
    }
}

}  // namespace ferry
