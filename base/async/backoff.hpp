#pragma once

#include <algorithm>

#include "base/io/random.hpp"
#include "base/time.hpp"

namespace ferry {

// Pauses that grow by half each time, with jitter so that many clients do not retry in step.
class backoff {
public:
    backoff(duration first, duration longest) : first_{first}, longest_{longest}, current_{first} {}

    duration next(random_source& random) {
        const duration pause = current_;
        current_ = std::min(current_ + current_ / 2, longest_);
        return pause - duration{random.below(pause.count() / 4 + 1)};
    }

    void reset() { current_ = first_; }

private:
    duration first_;
    duration longest_;
    duration current_;
};

}  // namespace ferry
