#pragma once

#include "base/async/task.hpp"
#include "base/system/system_environment.hpp"

namespace ferry::cli {

// By default glibc maps each large buffer afresh and unmaps it when it is freed, so that every byte that
// passes through costs a page fault.
void keep_large_buffers();

// Gives the kept memory back to the system whenever the process falls idle, and twice a minute otherwise, so
// that a peak does not stay resident. It runs until it is cancelled.
task<> release_unused_buffers(system_environment& system);

}  // namespace ferry::cli
