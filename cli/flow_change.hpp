#pragma once

#include <memory>
#include <string>

#include <CLI/CLI.hpp>

#include "base/text/printable.hpp"
#include "cli/daemon_options.hpp"
#include "replicator/service/json.hpp"

namespace ferry::cli {

struct change_wording {
    const char* verb;
    const char* consequence;
    const char* outcome;
};

// A command that sends one Request about a flow or one of its topics, once the operator has agreed.
template <class Request>
action define_flow_change(CLI::App& options, change_wording words) {
    struct choices {
        daemon_options daemon;
        confirmation consent;
        Request request;
    };
    const auto chosen = std::make_shared<choices>();
    options.add_option("FLOW", *chosen->request.mutable_flow(), "The flow's name")->required();
    options.add_option_function<std::string>(
        "--topic", [chosen](const std::string& topic) { chosen->request.set_topic(topic); },
        "Only this topic, by its name on the source");
    chosen->consent.add_to(options);
    chosen->daemon.add_to(options);

    return [chosen, words]() -> result<exit_status> {
        const Request& request = chosen->request;
        const std::string subject =
            request.has_topic() ? fmt::format("{} in {}", request.topic(), request.flow()) : request.flow();
        TRY_ASSIGN(replicator::control_client client, chosen->daemon.connect());
        TRY(chosen->consent.obtain(fmt::format("{} {}? {}", words.verb, subject, words.consequence)));
        TRY_ASSIGN(const auto response, client.call(request));
        print(chosen->daemon.json ? replicator::json_text(response)
                                  : printable(fmt::format("{} is {}", subject, words.outcome)));
        print("\n");
        return exit_status::done;
    };
}

}  // namespace ferry::cli
