#include <array>
#include <csignal>
#include <cstdlib>
#include <thread>

#include <CLI/CLI.hpp>
#include <unistd.h>

#include "base/async/combinators.hpp"
#include "base/log.hpp"
#include "base/system/system_environment.hpp"
#include "cli/commands/commands.hpp"
#include "cli/large_buffers.hpp"
#include "cli/running_flows.hpp"
#include "replicator/service/control_server.hpp"
#include "replicator/service/page_guard.hpp"
#include "replicator/service/pages.hpp"

namespace ferry::cli {
namespace {

constexpr duration flows_stop_time = 4s;
constexpr duration process_stop_time = 4700ms;

std::string instance_name(const address& control) {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    return fmt::format("{}:{}", host.data(), control.port);
}

// A thread inside the resolver cannot be interrupted, and would hold up the destructors. Leaving without
// them is as safe as a crash: what is not committed is copied again.
void leave_at_the_latest_in(duration limit) {
    std::thread{[limit] {
        std::this_thread::sleep_for(limit);
        log::warning("leaving without waiting for a thread that has not ended");
        std::_Exit(EXIT_SUCCESS);
    }}.detach();
}

task<> run_until_signalled(system_environment& system, replicator::flow_set& flows, running_flows& running,
                           replicator::replicator_settings settings) {
    task_group following{system.env().loop};
    following.spawn(running.run(std::move(settings)));
    following.spawn(release_unused_buffers(system));
    int number = co_await system.next_signal();
    for (; number == SIGHUP; number = co_await system.next_signal()) {
        log::info("SIGHUP: reloading the configuration");
        running.ask_for_reload();
    }
    following.cancel();
    log::info("{}: committing and stopping", number == SIGINT ? "SIGINT" : "SIGTERM");
    leave_at_the_latest_in(process_stop_time);
    if (!co_await flows.stop(system.env().loop.now() + flows_stop_time)) {
        log::warning("a flow did not stop in time; the next start goes on from its last commit");
    }
}

error listen_failure(std::string_view name, const error& why) {
    return {error_kind::in_use,
            fmt::format("{0}. Choose another address with {1}.listen or --{1}-listen", why.message, name)};
}

result<exit_status> run_flows(const settings_options& options, replicator::metric_choices metrics) {
    TRY_ASSIGN(replicator::replicator_settings settings, options.load());
    keep_large_buffers();
    system_environment system;
    system.catch_signals({SIGTERM, SIGINT, SIGHUP});
    environment& env = system.env();
    replicator::flow_set flows{env.loop};

    auto door = env.net.listen(settings.http_listen);
    if (!door) {
        return fail(listen_failure("http", door.error()));
    }
    TRY_ASSIGN(auto guard, replicator::guard_pages(env.loop, settings.http_access));
    const http::server pages{env.loop, *std::move(door), replicator::pages_of(flows, metrics),
                             std::move(guard)};
    const auto control =
        replicator::control_server::start(env.loop, flows, settings.control_listen, settings.control_access);
    if (!control) {
        return fail(control.error().kind == error_kind::invalid ? control.error()
                                                                : listen_failure("control", control.error()));
    }
    log::info("ferry {}: control on {}, status and metrics on {}://{}/", FERRY_VERSION,
              (*control)->local().text(), settings.http_access.tls ? "https" : "http", pages.local().text());

    running_flows running{env, options, flows, instance_name((*control)->local())};
    block_on(env.loop, run_until_signalled(system, flows, running, std::move(settings)));
    log::info("stopped");
    return exit_status::done;
}

}  // namespace

action define_run(CLI::App& options) {
    const auto chosen = std::make_shared<settings_options>();
    chosen->add_to(options);
    const auto metrics = std::make_shared<replicator::metric_choices>();
    options.add_flag_callback(
        "--no-partition-metrics", [metrics] { metrics->detail = replicator::metric_detail::lanes; },
        "Give one series for a topic's partitions in a lane, not one for each");
    options.add_flag("--mirrormaker-metrics", metrics->mirror_maker_names,
                     "Also give metrics under MirrorMaker 2's names");
    return [chosen, metrics] { return run_flows(*chosen, *metrics); };
}

}  // namespace ferry::cli
