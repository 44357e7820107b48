#pragma once

#include <source_location>

namespace ferry {

[[noreturn]] void invariant_broken(const char* condition, const char* meaning,
                                   std::source_location where = std::source_location::current());

}  // namespace ferry

// Stops the process on a bug, in release builds too. Never use it on bytes from a peer or a disk.
#define INVARIANT(condition, meaning) ((condition) ? void() : ::ferry::invariant_broken(#condition, meaning))
