#pragma once

#include <memory>
#include <optional>
#include <type_traits>

#include "base/async/condition.hpp"
#include "base/async/task.hpp"

// Waiting for work on another thread. The work goes on if the waiting task is cancelled, so it must own
// what it touches. It must return a value.
namespace ferry {

namespace detail {

template <class T>
struct handover {
    std::optional<T> value;        // Written on the other thread, and read at home once it is announced.
    condition* arrived = nullptr;  // Touched only at home. Null when nobody waits.

    void announce() const {
        if (arrived != nullptr) {
            arrived->notify_all();
        }
    }
};

template <class T>
task<T> receive(event_loop& home, std::shared_ptr<handover<T>> slot) {
    struct stop_listening {
        handover<T>& from;
        ~stop_listening() { from.arrived = nullptr; }
    };
    condition arrived{home};
    const stop_listening on_exit{*slot};
    slot->arrived = &arrived;
    co_await arrived.wait();
    co_return std::move(*slot->value);
}

}  // namespace detail

// Runs a function that blocks, such as a disk write, without holding up the loop.
template <class Work, class T = std::invoke_result_t<Work>>
task<T> run_blocking(event_loop& home, Work work) {
    auto slot = std::make_shared<detail::handover<T>>();
    home.offload([slot, work = std::move(work)]() mutable { slot->value.emplace(work()); },
                 [slot] { slot->announce(); });
    co_return co_await detail::receive(home, slot);
}

// Runs a function on another loop. `home` must outlive `other`.
template <class Work, class T = std::invoke_result_t<Work>>
task<T> call_on(event_loop& home, event_loop& other, Work work) {
    auto slot = std::make_shared<detail::handover<T>>();
    other.post([&home, slot, work = std::move(work)]() mutable {
        slot->value.emplace(work());
        home.post([slot] { slot->announce(); });
    });
    co_return co_await detail::receive(home, slot);
}

}  // namespace ferry
