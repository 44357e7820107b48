#include "cli/commands/commands.hpp"
#include "cli/planned_change.hpp"

namespace ferry::cli {

action define_reseed(CLI::App& options) {
    return define_planned_change<v1::ReseedRequest>(options, /*needs_topic=*/true);
}

}  // namespace ferry::cli
