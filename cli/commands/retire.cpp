#include "cli/commands/commands.hpp"
#include "cli/planned_change.hpp"

namespace ferry::cli {

action define_retire(CLI::App& options) {
    return define_planned_change<v1::RetireRequest>(options, /*needs_topic=*/false);
}

}  // namespace ferry::cli
