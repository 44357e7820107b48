#pragma once

#include <initializer_list>
#include <memory>

#include "base/async/task.hpp"
#include "base/io/environment.hpp"

namespace ferry {

// The real clock, network, disk and randomness, for the thread that turns its loop.
class system_environment {
public:
    system_environment();
    ~system_environment();

    environment& env();
    // How long the loop has waited for something to do, in all.
    [[nodiscard]] duration idle_time() const;

    // From now on these signals are kept for next_signal instead of ending the process.
    void catch_signals(std::initializer_list<int> numbers);
    task<int> next_signal();

private:
    struct parts;
    std::unique_ptr<parts> parts_;
};

}  // namespace ferry
