#pragma once

#include <coroutine>
#include <list>

#include "base/async/condition.hpp"
#include "base/async/task.hpp"

namespace ferry {

// Owns tasks that run side by side, and cancels what is left of them when it is destroyed. Declare it
// after the members that its tasks use. A task must not cancel or destroy its own group.
class task_group {
public:
    explicit task_group(event_loop& loop) : loop_{loop}, emptied_{loop} {}
    ~task_group() { cancel(); }

    // The task starts on the loop's next round, not inside this call.
    void spawn(task<> work);
    void cancel();
    task<> join();

    [[nodiscard]] bool empty() const { return frames_.empty(); }
    [[nodiscard]] std::size_t size() const { return frames_.size(); }

private:
    using frame_list = std::list<std::coroutine_handle<>>;
    struct member;

    member run(task<> work, frame_list::iterator place);

    event_loop& loop_;
    condition emptied_;
    frame_list frames_;
};

}  // namespace ferry
