#include "cli/commands/commands.hpp"
#include "cli/flow_change.hpp"

namespace ferry::cli {

action define_resume(CLI::App& options) {
    return define_flow_change<v1::ResumeRequest>(
        options, {.verb = "Resume",
                  .consequence = "Partitions that were halted for your decision go on too.",
                  .outcome = "resumed"});
}

}  // namespace ferry::cli
