#include <CLI/CLI.hpp>

#include "cli/commands/commands.hpp"
#include "cli/operation_command.hpp"

namespace ferry::cli {

action define_drill(CLI::App& options) {
    struct choices : operation_command {
        bool no_reverse = false;
        bool keep_groups = false;
    };
    const auto chosen = std::make_shared<choices>();
    chosen->add_to(options);
    options.add_flag("--keep-groups", chosen->keep_groups,
                     "Leave the scratch groups, for trying real applications");
    options.add_flag("--no-reverse", chosen->no_reverse, "Rehearse a one-way migration");
    chosen->add_producers_stopped(options);
    return [chosen] {
        // It changes nothing that applications use.
        chosen->consent.given = true;
        return chosen->run([&](replicator::failover_client& client, const v1::OperationOptions& common) {
            auto request = chosen->request<v1::DrillRequest>(common);
            request.set_no_reverse(chosen->no_reverse);
            request.set_keep_groups(chosen->keep_groups);
            return client.begin(request);
        });
    };
}

}  // namespace ferry::cli
