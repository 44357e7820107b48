#include "replicator/check/check.hpp"

#include <CLI/CLI.hpp>

#include "base/async/combinators.hpp"
#include "base/system/system_environment.hpp"
#include "cli/commands/commands.hpp"
#include "cli/settings_options.hpp"
#include "replicator/check/acl_commands.hpp"
#include "replicator/config/effective_settings.hpp"

namespace ferry::cli {
namespace {

struct check_options {
    settings_options settings;
    bool offline = false;
    bool acls = false;
    bool for_failover = false;
};

replicator::check_report ask_clusters(const replicator::replicator_settings& settings) {
    system_environment system;
    return block_on(system.env().loop, replicator::check_online(system.env(), settings));
}

result<exit_status> run_check(const check_options& options) {
    TRY_ASSIGN(const replicator::replicator_settings settings, options.settings.load());
    if (options.acls) {
        using enum replicator::acl_purpose;
        TRY_ASSIGN(const std::string script,
                   acl_commands(settings, options.for_failover ? failover : mirroring));
        print(script);
        return exit_status::done;
    }
    print("# The settings in effect\n" + replicator::effective_settings(settings) + "\n");
    const replicator::check_report report =
        options.offline ? replicator::check_offline(settings) : ask_clusters(settings);
    print(replicator::report_text(report));
    return count_of(report, replicator::verdict::problem) == 0 ? exit_status::done : exit_status::failed;
}

}  // namespace

action define_check(CLI::App& options) {
    const auto chosen = std::make_shared<check_options>();
    chosen->settings.add_to(options);
    options.add_flag("--offline", chosen->offline, "Check the file alone, and connect to nothing");
    auto* const acls = options.add_flag("--acls", chosen->acls,
                                        "Only print the kafka-acls commands that grant what ferry needs");
    options
        .add_flag("--for-failover", chosen->for_failover,
                  "With those for failover, failback, rescue and drill")
        ->needs(acls);
    return [chosen] { return run_check(*chosen); };
}

}  // namespace ferry::cli
