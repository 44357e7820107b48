#include "base/async/event_loop.hpp"

namespace ferry {

void suspension::await_suspend(std::coroutine_handle<> waiting) {
    waiting_ = waiting;
    if (list_ != nullptr) {
        place_ = list_->insert(list_->end(), this);
    }
    if (deadline_) {
        timer_ = loop_.timers_.emplace(*deadline_, this);
    }
}

void suspension::make_ready() {
    withdraw();
    list_ = &loop_.ready_;
    place_ = list_->insert(list_->end(), this);
}

void suspension::leave_list() {
    if (place_) {
        list_->erase(*place_);
        place_.reset();
    }
}

void suspension::withdraw() {
    leave_list();
    if (timer_) {
        loop_.timers_.erase(*timer_);
        timer_.reset();
    }
}

void event_loop::resume_ready() {
    const instant current = now();
    while (!timers_.empty() && timers_.begin()->first <= current) {
        suspension& due = *timers_.begin()->second;
        due.timed_out_ = true;
        due.make_ready();
    }
    for (std::size_t left = ready_.size(); left > 0 && !ready_.empty(); --left) {
        suspension& next = *ready_.front();
        next.withdraw();
        next.waiting_.resume();
    }
}

std::optional<instant> event_loop::next_deadline() const {
    return timers_.empty() ? std::nullopt : std::optional{timers_.begin()->first};
}

}  // namespace ferry
