#pragma once

#include "base/async/condition.hpp"
#include "base/async/task.hpp"

namespace ferry::broker {

// One timer for all the deadlines of a shard. It is only ever brought forward, so a heartbeat costs nothing:
// the sleeper wakes early, looks at everything, and sets it again.
class alarm {
public:
    explicit alarm(event_loop& loop) : loop_{loop}, changed_{loop} {}

    void ring_by(instant deadline) {
        if (deadline < due_) {
            due_ = deadline;
            changed_.notify_all();
        }
    }

    task<> wait() {
        // Many close deadlines must not each cost a look at everything.
        co_await loop_.sleep_for(20ms);
        while (loop_.now() < due_) {
            co_await (due_ == instant::max() ? changed_.wait() : changed_.wait_until(due_));
        }
        due_ = instant::max();
    }

private:
    event_loop& loop_;
    condition changed_;
    instant due_ = instant::max();
};

}  // namespace ferry::broker
