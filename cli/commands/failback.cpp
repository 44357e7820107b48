#include "cli/commands/commands.hpp"
#include "cli/operation_command.hpp"

namespace ferry::cli {

action define_failback(CLI::App& options) {
    const auto chosen = std::make_shared<operation_command>();
    chosen->add_to(options);
    chosen->add_producers_stopped(options);
    return [chosen] {
        return chosen->run([&](replicator::failover_client& client, const v1::OperationOptions& common) {
            return client.begin(chosen->request<v1::FailbackRequest>(common));
        });
    };
}

}  // namespace ferry::cli
