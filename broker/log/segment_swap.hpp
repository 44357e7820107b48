#pragma once

#include "base/io/disk.hpp"

// Replacing a run of segments by the one that compaction made of them, in a way that survives a crash.
// Renaming BASE.log.cleaned to BASE.END.swap decides it; every later step can be repeated.
namespace ferry::broker {

// The .cleaned files are complete and synced. The run's offsets are from `base` up to `end`.
result<> swap_in_cleaned(disk& files, const std::string& directory, std::int64_t base, std::int64_t end);

// Finishes the swaps that were decided, and removes the files of those that were not.
result<> settle_swaps(disk& files, const std::string& directory);

}  // namespace ferry::broker
