#include "cli/commands/commands.hpp"
#include "cli/flow_change.hpp"

namespace ferry::cli {

action define_pause(CLI::App& options) {
    return define_flow_change<v1::PauseRequest>(
        options, {.verb = "Pause",
                  .consequence = "Lag grows until it is resumed, and the source's retention goes on.",
                  .outcome = "paused"});
}

}  // namespace ferry::cli
