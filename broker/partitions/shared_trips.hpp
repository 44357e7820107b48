#pragma once

#include <memory>
#include <vector>

#include "base/async/cross_thread.hpp"
#include "base/async/task_group.hpp"

namespace ferry::broker {

// Like run_blocking, but the work that is asked for in one round of the loop goes to one thread together.
// Waking a thread costs more than a write to the page cache, and a request has one for each partition.
class shared_trips {
public:
    // More work starts another trip, on another thread.
    static constexpr std::size_t jobs_max = 32;

    explicit shared_trips(event_loop& loop) : loop_{loop}, departures_{loop} {}

    template <class Work, class T = std::invoke_result_t<Work>>
    task<T> run(Work work) {
        auto slot = std::make_shared<detail::handover<T>>();
        board({[slot, work = std::move(work)]() mutable { slot->value.emplace(work()); },
               [slot] { slot->announce(); }});
        co_return co_await detail::receive(loop_, slot);
    }

private:
    struct job {
        callback work;
        callback done;
    };
    using trip = std::vector<job>;

    void board(job next);
    task<> depart(std::shared_ptr<trip> jobs);

    event_loop& loop_;
    std::shared_ptr<trip> boarding_;
    task_group departures_;
};

}  // namespace ferry::broker
