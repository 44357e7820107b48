#include <csignal>
#include <cstdio>
#include <map>
#include <ranges>
#include <utility>

#include <CLI/CLI.hpp>
#include <sys/resource.h>

#include "base/log_format.hpp"
#include "base/text/nearest.hpp"
#include "base/text/printable.hpp"
#include "cli/commands/commands.hpp"
#include "cli/completion.hpp"

namespace ferry::cli {
namespace {

// The usual soft limit of 1024 is too few for a broker's segments or a mirror's connections.
void raise_open_file_limit() {
    if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

exit_status report(const error& failure) {
    for (const auto line : std::views::split(failure.message, '\n')) {
        const std::string text = printable({line.begin(), line.end()});
        std::fputs(fmt::format("ferry: {}\n", text).c_str(), stderr);
    }
    return failure.kind == error_kind::invalid ? exit_status::bad_usage : exit_status::failed;
}

error usage_error(const CLI::App& program, const CLI::ParseError& problem) {
    if (const auto chosen = program.get_subcommands(); !chosen.empty()) {
        return {error_kind::invalid,
                fmt::format("{}\nSee `ferry {} --help`.", problem.what(), chosen.front()->get_name())};
    }
    std::vector<std::string> names;
    for (const command& each : all_commands()) {
        names.emplace_back(each.name);
    }
    const std::vector<std::string> words = program.remaining();
    if (words.empty()) {
        return {error_kind::invalid, "a command is needed; " + suggestion("", names)};
    }
    return {error_kind::invalid,
            fmt::format("\"{}\" is not a command; {}", words.front(), suggestion(words.front(), names))};
}

void add_log_level(CLI::App& options) {
    static const std::map<std::string, log::level> levels{{"debug", log::level::debug},
                                                          {"info", log::level::info},
                                                          {"warning", log::level::warning},
                                                          {"error", log::level::error}};
    const auto apply = [](const std::string& name) { log::set_level(levels.at(name)); };
    options
        .add_option_function<std::string>("--log-level", apply, "The least that is logged; info by default")
        ->check(CLI::IsMember(levels))
        ->option_text("debug|info|warning|error");
}

void add_log_format(CLI::App& options) {
    const auto apply = [](const std::string& name) {
        log::set_format(name == "json" ? log::format::json : log::format::text);
    };
    options.add_option_function<std::string>("--log-format", apply, "How lines are logged; text by default")
        ->check(CLI::IsMember({"text", "json"}))
        ->option_text("text|json");
}

exit_status run_program(int count, char** arguments) {
    CLI::App program{"Mirrors Kafka clusters, exactly once, without decompressing.", "ferry"};
    program.set_version_flag("--version", "ferry " FERRY_VERSION);
    program.require_subcommand(1);

    std::map<const CLI::App*, action> actions;
    for (const command& each : all_commands()) {
        CLI::App* const options = program.add_subcommand(each.name, each.summary);
        actions[options] = each.define(*options);
        add_log_level(*options);
        add_log_format(*options);
    }
    if (count > 1 && arguments[1] == completion_request) {
        print(completions(program, {arguments + 2, arguments + count}));
        return exit_status::done;
    }
    try {
        program.parse(count, arguments);
    } catch (const CLI::Success& help_or_version) {
        program.exit(help_or_version);
        return exit_status::done;
    } catch (const CLI::ParseError& problem) {
        return report(usage_error(program, problem));
    }
    const result<exit_status> outcome = actions.at(program.get_subcommands().front())();
    return outcome ? *outcome : report(outcome.error());
}

}  // namespace
}  // namespace ferry::cli

// NOLINTNEXTLINE(bugprone-exception-escape): an exception is a bug, and should leave a core.
int main(int count, char** arguments) {
    // A peer that hangs up is an error on that connection, not the end of the process.
    std::signal(SIGPIPE, SIG_IGN);
    ferry::cli::raise_open_file_limit();
    return std::to_underlying(ferry::cli::run_program(count, arguments));
}
