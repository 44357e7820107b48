#pragma once

#include <optional>
#include <type_traits>
#include <variant>
#include <vector>

#include "base/async/task_group.hpp"

namespace ferry {

// What a task<T> yields, with std::monostate for void.
template <class T>
using value_of = std::conditional_t<std::is_void_v<T>, std::monostate, T>;

namespace detail {

template <class T>
task<> store_outcome(task<T> work, std::optional<value_of<T>>& outcome, condition* finished = nullptr) {
    if constexpr (std::is_void_v<T>) {
        co_await work;
        outcome.emplace();
    } else {
        outcome.emplace(co_await work);
    }
    if (finished != nullptr) {
        finished->notify_all();
    }
}

}  // namespace detail

// The task's value, or nothing if it had to be cancelled at the deadline.
template <class T>
task<std::optional<value_of<T>>> with_deadline(event_loop& loop, instant deadline, task<T> work) {
    std::optional<value_of<T>> outcome;
    condition finished{loop};
    task_group running{loop};
    running.spawn(detail::store_outcome(std::move(work), outcome, &finished));
    co_await finished.wait_until(deadline);
    co_return outcome;
}

// Runs the tasks side by side, and gives their values in the same order.
template <class T>
task<std::vector<value_of<T>>> when_all(event_loop& loop, std::vector<task<T>> tasks) {
    std::vector<std::optional<value_of<T>>> outcomes(tasks.size());
    task_group running{loop};
    for (std::size_t i = 0; i < tasks.size(); ++i) {
        running.spawn(detail::store_outcome(std::move(tasks[i]), outcomes[i]));
    }
    co_await running.join();

    std::vector<value_of<T>> values;
    values.reserve(outcomes.size());
    for (auto& outcome : outcomes) {
        values.push_back(std::move(*outcome));
    }
    co_return values;
}

// Turns the loop until the task ends: the way from ordinary code into coroutines.
template <class T>
value_of<T> block_on(event_loop& loop, task<T> work) {
    std::optional<value_of<T>> outcome;
    task_group running{loop};
    running.spawn(detail::store_outcome(std::move(work), outcome));
    while (!outcome) {
        loop.turn();
    }
    return std::move(*outcome);
}

}  // namespace ferry
