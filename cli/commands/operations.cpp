#include <CLI/CLI.hpp>

#include "cli/commands/commands.hpp"
#include "cli/operation_command.hpp"
#include "replicator/service/failover/operation_text.hpp"
#include "replicator/service/json.hpp"

namespace ferry::cli {
namespace {

struct operations_choices {
    daemon_options daemon;
    confirmation consent;
    std::optional<std::string> flow;
    std::string id;
    bool watch = false;
};

result<exit_status> list_operations(replicator::failover_client& client, const operations_choices& chosen) {
    v1::ListOperationsRequest request;
    if (chosen.flow) {
        request.set_flow(*chosen.flow);
    }
    TRY_ASSIGN(const auto list, client.call(request));
    print(chosen.daemon.json ? replicator::json_text(list) + "\n" : replicator::operations_text(list));
    return exit_status::done;
}

result<exit_status> show_operation(replicator::failover_client& client, const operations_choices& chosen) {
    if (chosen.watch) {
        TRY_ASSIGN(const v1::Operation ended, follow_operation(client, chosen.id, chosen.daemon.json));
        return ended.state() == "succeeded" ? exit_status::done : exit_status::failed;
    }
    TRY_ASSIGN(const v1::Operation operation, client.get(chosen.id));
    print(chosen.daemon.json ? replicator::json_text(operation) + "\n" : replicator::report_text(operation));
    return exit_status::done;
}

result<exit_status> cancel_operation(replicator::failover_client& client, const operations_choices& chosen) {
    TRY(chosen.consent.obtain(
        fmt::format("Cancel {}? Its fence is lifted, and mirroring goes on as before.", chosen.id)));
    TRY(client.cancel(chosen.id));
    TRY(follow_operation(client, chosen.id, chosen.daemon.json));
    return exit_status::done;
}

}  // namespace

action define_operations(CLI::App& options) {
    const auto chosen = std::make_shared<operations_choices>();
    options.require_subcommand(1);
    CLI::App* const list = options.add_subcommand("list", "List running and past operations");
    list->add_option("FLOW", chosen->flow, "Only this flow's");
    CLI::App* const show = options.add_subcommand("show", "Show an operation's report");
    show->add_flag("--watch", chosen->watch, "Follow it to its end");
    CLI::App* const cancel =
        options.add_subcommand("cancel", "Roll back an operation that has not promoted its target");
    chosen->consent.add_to(*cancel);
    for (CLI::App* const each : {show, cancel}) {
        each->add_option("ID", chosen->id, "Such as east-to-west/3")->required();
    }
    for (CLI::App* const each : {list, show, cancel}) {
        chosen->daemon.add_to(*each);
        each->fallthrough();
    }

    return [=]() -> result<exit_status> {
        TRY_ASSIGN(replicator::control_client connection, chosen->daemon.connect());
        replicator::failover_client client{std::move(connection)};
        if (list->parsed()) {
            return list_operations(client, *chosen);
        }
        return show->parsed() ? show_operation(client, *chosen) : cancel_operation(client, *chosen);
    };
}

}  // namespace ferry::cli
