#include <algorithm>
#include <thread>

#include <CLI/CLI.hpp>
#include <unistd.h>

#include "base/text/printable.hpp"
#include "cli/commands/commands.hpp"
#include "cli/daemon_options.hpp"
#include "replicator/service/json.hpp"
#include "replicator/service/status_text.hpp"

namespace ferry::cli {
namespace {

struct status_options {
    daemon_options daemon;
    v1::GetStatusRequest request;
    bool watch = false;
    bool partitions = false;
};

std::string shown(const status_options& options, const v1::GetStatusResponse& status) {
    using enum replicator::status_detail;
    return options.daemon.json ? replicator::json_text(status) + "\n"
                               : replicator::status_text(status, options.partitions ? partitions : topics);
}

bool is_in_trouble(const v1::FlowStatus& flow) {
    return flow.state() == "degraded" || flow.state() == "stalled" || flow.state() == "blocked";
}

// Outlasts a restart of the daemon, and ends when its reader has gone.
result<exit_status> watch_status(const status_options& options, replicator::control_client& client) {
    const bool redraws = !options.daemon.json && isatty(STDOUT_FILENO) != 0;
    while (std::ferror(stdout) == 0) {
        const result<v1::GetStatusResponse> status = client.call(options.request);
        if (!status && status.error().kind == error_kind::not_found) {
            return fail(status.error());
        }
        print(redraws ? "\x1b[H\x1b[2J" : "");
        if (status) {
            print(shown(options, *status) + (redraws || options.daemon.json ? "" : "\n"));
        } else {
            std::fputs(fmt::format("ferry: {}\n", printable(status.error().message)).c_str(), stderr);
        }
        std::this_thread::sleep_for(1s);
    }
    return exit_status::done;
}

result<exit_status> show_status(const status_options& options) {
    TRY_ASSIGN(replicator::control_client client, options.daemon.connect());
    if (options.watch) {
        return watch_status(options, client);
    }
    TRY_ASSIGN(const v1::GetStatusResponse status, client.call(options.request));
    print(shown(options, status));
    return std::ranges::any_of(status.flows(), is_in_trouble) ? exit_status::failed : exit_status::done;
}

}  // namespace

action define_status(CLI::App& options) {
    const auto chosen = std::make_shared<status_options>();
    options.add_option_function<std::string>(
        "FLOW", [chosen](const std::string& flow) { chosen->request.set_flow(flow); }, "Only this flow");
    options.add_flag("-p,--partitions", chosen->partitions, "A row for each partition, not each topic");
    options.add_flag("-w,--watch", chosen->watch, "Show it again every second");
    chosen->daemon.add_to(options);
    return [chosen] { return show_status(*chosen); };
}

}  // namespace ferry::cli
