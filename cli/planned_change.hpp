#pragma once

#include <memory>
#include <string>

#include <CLI/CLI.hpp>

#include "base/text/printable.hpp"
#include "cli/daemon_options.hpp"
#include "replicator/service/json.hpp"

namespace ferry::cli {

template <class Response>
std::string steps_text(std::string_view heading, const Response& response) {
    std::string text = fmt::format("{}\n", heading);
    for (const std::string& step : response.steps()) {
        text += fmt::format("  - {}\n", printable(step));
    }
    return text;
}

// A command that cannot be undone. It shows its steps before it asks, and --dry-run shows only those.
template <class Request>
action define_planned_change(CLI::App& options, bool needs_topic) {
    struct choices {
        daemon_options daemon;
        confirmation consent;
        Request request;
        bool dry_run = false;
    };
    const auto chosen = std::make_shared<choices>();
    options.add_option("FLOW", *chosen->request.mutable_flow(), "The flow's name")->required();
    options
        .add_option_function<std::string>(
            "--topic", [chosen](const std::string& topic) { chosen->request.set_topic(topic); },
            "By its name on the source")
        ->required(needs_topic);
    options.add_flag("--dry-run", chosen->dry_run, "Show the steps, and change nothing");
    chosen->consent.add_to(options);
    chosen->daemon.add_to(options);

    return [chosen]() -> result<exit_status> {
        TRY_ASSIGN(replicator::control_client client, chosen->daemon.connect());
        chosen->request.set_dry_run(true);
        TRY_ASSIGN(auto response, client.call(chosen->request));
        if (!chosen->dry_run) {
            if (!chosen->consent.given) {
                std::fputs(steps_text("This will:", response).c_str(), stderr);
            }
            TRY(chosen->consent.obtain("Go on?"));
            chosen->request.set_dry_run(false);
            TRY_ASSIGN(response, client.call(chosen->request));
        }
        print(chosen->daemon.json
                  ? replicator::json_text(response) + "\n"
                  : steps_text(chosen->dry_run ? "This would:" : "Ferry is now set to:", response));
        return exit_status::done;
    };
}

}  // namespace ferry::cli
