#include "base/invariant.hpp"

#include <cstdlib>

#include "base/log.hpp"

namespace ferry {

void invariant_broken(const char* condition, const char* meaning, std::source_location where) {
    log::error("bug at {}:{}: {} ({}). Stopping before it does harm; please report this line.",
               where.file_name(), where.line(), meaning, condition);
    std::abort();
}

}  // namespace ferry
