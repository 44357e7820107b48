#pragma once

#include <algorithm>
#include <utility>

#include "base/async/condition.hpp"
#include "base/async/task.hpp"

namespace ferry::broker {

// Counts the bytes that requests and replies hold. It can be overdrawn, since the size of a reply is known
// only when it exists; large requests then wait until it is back within the limit.
class memory_budget {
public:
    // Gives its bytes back when it is destroyed.
    class share {
    public:
        explicit share(memory_budget& budget) : budget_{budget} {}
        share(const share&) = delete;
        share& operator=(const share&) = delete;
        ~share() { resize(0); }

        void grow(std::size_t bytes) { resize(bytes_ + bytes); }

        void resize(std::size_t bytes) {
            budget_.used_ = budget_.used_ - bytes_ + bytes;
            if (bytes < std::exchange(bytes_, bytes)) {
                budget_.freed_.notify_all();
            }
        }

    private:
        memory_budget& budget_;
        std::size_t bytes_ = 0;
    };

    memory_budget(event_loop& loop, std::size_t limit) : freed_{loop}, limit_{limit} {}

    [[nodiscard]] std::size_t used() const { return used_; }
    [[nodiscard]] std::size_t room() const { return limit_ - std::min(used_, limit_); }

    // Any room will do, or a stream of smaller requests could keep a large one out for ever.
    task<> wait_for_room() {
        while (room() == 0) {
            co_await freed_.wait();
        }
    }

private:
    condition freed_;
    std::size_t limit_;
    std::size_t used_ = 0;
};

}  // namespace ferry::broker
