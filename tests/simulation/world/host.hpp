#pragma once

#include <string>

#include "base/time.hpp"
#include "tests/support/memory_disk.hpp"

namespace ferry::simulation {

// A machine. It outlives the processes that run on it.
struct host {
    std::string name;
    test::memory_disk disk;
    duration clock_error{};  // Of the wall clock only.
    bool is_frozen = false;

    // A disk dies where the power fails, and nothing may run between that and the kill.
    [[nodiscard]] bool runs() const { return !is_frozen && !disk.dead(); }
};

}  // namespace ferry::simulation
