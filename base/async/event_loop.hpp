#pragma once

#include <coroutine>
#include <functional>
#include <list>
#include <map>
#include <optional>

#include "base/time.hpp"

namespace ferry {

class event_loop;
class suspension;

using callback = std::move_only_function<void()>;
using wait_list = std::list<suspension*>;
using timer_queue = std::multimap<instant, suspension*>;

// One coroutine that waits in a list, for a deadline, or both. Destroying it withdraws the wait.
// Awaiting it gives false if the deadline came first.
class [[nodiscard]] suspension {
public:
    suspension(event_loop& loop, wait_list* list, std::optional<instant> deadline)
        : loop_{loop}, list_{list}, deadline_{deadline} {}
    suspension(const suspension&) = delete;
    suspension& operator=(const suspension&) = delete;
    ~suspension() { withdraw(); }

    [[nodiscard]] bool await_ready() const noexcept { return false; }
    void await_suspend(std::coroutine_handle<> waiting);
    bool await_resume() const noexcept { return !timed_out_; }  // NOLINT(modernize-use-nodiscard)

private:
    friend class condition;
    friend class event_loop;

    void make_ready();
    void leave_list();
    void withdraw();

    event_loop& loop_;
    wait_list* list_;
    std::optional<instant> deadline_;
    std::optional<wait_list::iterator> place_;
    std::optional<timer_queue::iterator> timer_;
    std::coroutine_handle<> waiting_;
    bool timed_out_ = false;
};

// The clock and the scheduler of one thread. The order in which coroutines run is decided here, and is
// the same for the system's loop and a simulated one. A coroutine is only ever resumed from the loop,
// never from inside the call that woke it.
class event_loop {
public:
    event_loop() = default;
    event_loop(const event_loop&) = delete;
    event_loop& operator=(const event_loop&) = delete;
    virtual ~event_loop() = default;

    [[nodiscard]] virtual instant now() const = 0;
    [[nodiscard]] virtual wall_time wall_now() const = 0;

    // Runs `work` on this loop. The only member that other threads may call.
    virtual void post(callback work) = 0;

    // Runs `work` where it may block, then `done` on this loop. See run_blocking.
    virtual void offload(callback work, callback done) = 0;

    // Runs one round of what is ready, after waiting for something to be.
    virtual void turn() = 0;

    suspension sleep_until(instant deadline) { return {*this, nullptr, deadline}; }
    suspension sleep_for(duration span) { return sleep_until(now() + span); }
    // Lets other coroutines and I/O run first.
    suspension yield() { return {*this, &ready_, std::nullopt}; }

protected:
    // Resumes the coroutines that are ready or whose deadline has passed. Those that they wake run next time.
    void resume_ready();
    [[nodiscard]] bool has_ready() const { return !ready_.empty(); }
    [[nodiscard]] std::optional<instant> next_deadline() const;

private:
    friend class suspension;

    wait_list ready_;
    timer_queue timers_;
};

}  // namespace ferry
