#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

namespace ferry {

namespace detail {

template <class T>
struct task_value {
    std::optional<T> value;

    void return_value(T produced) { value.emplace(std::move(produced)); }
    T take() { return std::move(*value); }
};

template <>
struct task_value<void> {
    void return_void() {}
    void take() {}
};

}  // namespace detail

// A coroutine that starts when it is awaited, and is cancelled by being destroyed.
//
// Every wait in ferry is safe to abandon, so a time-out, a shutdown and a simulated crash are all just
// destructors. That is why this is not asio::awaitable, whose frames only the I/O context can end.
//
// A reference argument must outlive the task. That holds when the call is awaited in the same
// expression; a task that is stored or spawned takes its arguments by value.
template <class T = void>
class [[nodiscard]] task {
public:
    struct promise_type;
    using handle = std::coroutine_handle<promise_type>;

    struct resume_caller : std::suspend_always {
        std::coroutine_handle<> await_suspend(handle done) const noexcept { return done.promise().caller; }
    };

    struct promise_type : detail::task_value<T> {
        std::coroutine_handle<> caller = std::noop_coroutine();

        task get_return_object() { return task{handle::from_promise(*this)}; }
        std::suspend_always initial_suspend() noexcept { return {}; }
        resume_caller final_suspend() noexcept { return {}; }
        // Expected failures are values, so an exception is a bug.
        void unhandled_exception() noexcept { std::terminate(); }
    };

    task(task&& other) noexcept : frame_{std::exchange(other.frame_, {})} {}

    task& operator=(task&& other) noexcept {
        std::swap(frame_, other.frame_);
        return *this;
    }

    ~task() {
        if (frame_) {
            frame_.destroy();
        }
    }

    [[nodiscard]] bool await_ready() const noexcept { return false; }

    std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) noexcept {
        frame_.promise().caller = caller;
        return frame_;
    }

    T await_resume() { return frame_.promise().take(); }

private:
    explicit task(handle frame) : frame_{frame} {}

    handle frame_;
};

}  // namespace ferry
