#include "replicator/mirror_maker/hand_back.hpp"

#include <algorithm>
#include <cstdio>

#include <CLI/CLI.hpp>

#include "base/async/combinators.hpp"
#include "base/system/system_environment.hpp"
#include "base/text/nearest.hpp"
#include "base/text/printable.hpp"
#include "cli/commands/commands.hpp"
#include "cli/daemon_options.hpp"
#include "cli/settings_options.hpp"

namespace ferry::cli {
namespace {

struct hand_back_options {
    settings_options settings;
    confirmation consent;
    std::string flow;
    replicator::hand_back_order order;
};

result<replicator::flow_settings> flow_named(const replicator::replicator_settings& settings,
                                             const std::string& name) {
    std::vector<std::string> names;
    for (const replicator::flow_settings& flow : settings.flows) {
        if (flow.name == name) {
            return flow;
        }
        names.push_back(flow.name);
    }
    return fail(error_kind::invalid, "there is no flow \"{}\"; {}", name, suggestion(name, names));
}

result<exit_status> run_hand_back(const hand_back_options& options) {
    TRY_ASSIGN(const replicator::replicator_settings settings, options.settings.load());
    TRY_ASSIGN(const replicator::flow_settings flow, flow_named(settings, options.flow));
    system_environment system;
    const auto carry_out = [&](std::string text, bool dry_run) -> result<std::string> {
        TRY_ASSIGN(const auto steps,
                   block_on(system.env().loop,
                            replicator::hand_back(system.env(), flow, {options.order.topic, dry_run})));
        for (const std::string& step : steps) {
            text += fmt::format("  - {}\n", printable(step));
        }
        return text;
    };
    if (options.order.dry_run) {
        TRY_ASSIGN(const std::string plan, carry_out("This would:\n", true));
        print(plan);
        return exit_status::done;
    }
    if (!options.consent.given) {
        TRY_ASSIGN(const std::string plan, carry_out("This will:\n", true));
        std::fputs(plan.c_str(), stderr);
    }
    TRY(options.consent.obtain("Go on?"));
    TRY_ASSIGN(const std::string done, carry_out("Done:\n", false));
    print(done + "Start MirrorMaker 2 now.\n");
    return exit_status::done;
}

}  // namespace

action define_hand_back(CLI::App& options) {
    const auto chosen = std::make_shared<hand_back_options>();
    options.add_option("FLOW", chosen->flow, "The flow's name")->required();
    options.add_option_function<std::string>(
        "--topic", [chosen](const std::string& topic) { chosen->order.topic = topic; },
        "Only this topic, by its name on the source");
    options.add_flag("--dry-run", chosen->order.dry_run, "Show the steps, and change nothing");
    chosen->consent.add_to(options);
    chosen->settings.add_to(options);
    return [chosen] { return run_hand_back(*chosen); };
}

}  // namespace ferry::cli
