#pragma once

#include "base/async/event_loop.hpp"

namespace ferry {

// A condition variable for the coroutines of one loop. It remembers nothing, so wait in a loop:
//   while (queue.empty()) { co_await changed.wait(); }
class condition {
public:
    explicit condition(event_loop& loop) : loop_{loop} {}
    condition(const condition&) = delete;
    condition& operator=(const condition&) = delete;

    // Its waiters are not woken: they would look at state that is gone.
    ~condition() {
        while (!waiters_.empty()) {
            waiters_.front()->leave_list();
        }
    }

    suspension wait() { return {loop_, &waiters_, std::nullopt}; }
    // Awaiting these gives false if the time ran out.
    suspension wait_until(instant deadline) { return {loop_, &waiters_, deadline}; }
    suspension wait_for(duration span) { return wait_until(loop_.now() + span); }

    void notify_all() {
        while (!waiters_.empty()) {
            waiters_.front()->make_ready();
        }
    }

private:
    event_loop& loop_;
    wait_list waiters_;
};

}  // namespace ferry
