#include <CLI/CLI.hpp>

#include "base/text/some_of.hpp"
#include "cli/commands/commands.hpp"
#include "cli/daemon_options.hpp"
#include "replicator/service/failover/failover_client.hpp"
#include "replicator/service/json.hpp"

namespace ferry::cli {

action define_unfence(CLI::App& options) {
    struct choices {
        daemon_options daemon;
        confirmation consent;
        std::string flow;
        std::vector<std::string> topics;
    };
    const auto chosen = std::make_shared<choices>();
    options.add_option("FLOW", chosen->flow, "The flow whose source is fenced")->required();
    options.add_option("--topic", chosen->topics, "Only this topic. May be repeated")
        ->allow_extra_args(false);
    chosen->consent.add_to(options);
    chosen->daemon.add_to(options);

    return [chosen]() -> result<exit_status> {
        TRY_ASSIGN(replicator::control_client connection, chosen->daemon.connect());
        TRY(
            chosen->consent.obtain(fmt::format("Lift the fence on the source of {}? While it is failed over, "
                                               "whatever is written there is stranded.",
                                               chosen->flow)));
        v1::UnfenceRequest request;
        request.set_flow(chosen->flow);
        request.mutable_topics()->Add(chosen->topics.begin(), chosen->topics.end());
        TRY_ASSIGN(const auto answer, replicator::failover_client{std::move(connection)}.call(request));
        const std::vector<std::string> lifted{answer.topics().begin(), answer.topics().end()};
        const std::string outcome =
            lifted.empty() ? "No fence stands." : fmt::format("Lifted the fence of {}.", some_of(lifted, 5));
        print((chosen->daemon.json ? replicator::json_text(answer) : outcome) + "\n");
        return exit_status::done;
    };
}

}  // namespace ferry::cli
