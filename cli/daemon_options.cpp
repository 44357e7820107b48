#include "cli/daemon_options.hpp"

#include <iostream>

#include <CLI/CLI.hpp>
#include <unistd.h>

#include "base/text/printable.hpp"
#include "base/text/quantities.hpp"

namespace ferry::cli {

void daemon_options::add_to(CLI::App& options) {
    options.add_option("--server", server, "The daemon's control address")
        ->type_name("HOST:PORT")
        ->capture_default_str();
    options.add_option("--timeout", timeout, "How long to wait for its answer")
        ->type_name("DURATION")
        ->capture_default_str();
    options.add_flag("--json", json, "Print JSON, on one line");
}

result<replicator::control_client> daemon_options::connect() const {
    const result<address> to = address::parse(server);
    if (!to) {
        return fail(to.error().within("--server"));
    }
    const result<duration> patience = parse_duration(timeout);
    if (!patience) {
        return fail(patience.error().within("--timeout"));
    }
    return replicator::control_client{*to, *patience};
}

void confirmation::add_to(CLI::App& options) {
    options.add_flag("-y,--yes", given, "Do not ask first");
}

result<> confirmation::obtain(std::string_view question) const {
    if (given) {
        return {};
    }
    if (isatty(STDIN_FILENO) == 0) {
        return fail(error_kind::invalid, "there is no terminal to ask on, so nothing was changed; add --yes");
    }
    std::cerr << printable(question) << " [y/N] ";
    std::string answer;
    std::getline(std::cin, answer);
    if (answer != "y" && answer != "Y" && answer != "yes") {
        return fail(error_kind::refused, "nothing was changed");
    }
    return {};
}

}  // namespace ferry::cli
