#include "cli/demo/demo.hpp"

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include <CLI/CLI.hpp>

#include "base/async/combinators.hpp"
#include "base/log.hpp"
#include "base/text/quantities.hpp"
#include "broker/cluster/peer_settings.hpp"
#include "cli/commands/commands.hpp"
#include "cli/demo/topologies.hpp"

namespace ferry::cli {
namespace {

result<std::string> make_temporary_directory() {
    std::error_code problem;
    std::string path = (std::filesystem::temp_directory_path(problem) / "ferry-demo-XXXXXX").string();
    if (problem || mkdtemp(path.data()) == nullptr) {
        return fail(error_kind::io, "cannot make a temporary directory. Set TMPDIR, or give --data DIR");
    }
    return path;
}

result<> run_planned_demo(demo_plan plan) {
    system_environment system;
    system.catch_signals({SIGINT, SIGTERM, SIGHUP});
    return block_on(system.env().loop, run_demo(system, std::move(plan)));
}

}  // namespace

action define_demo(CLI::App& options) {
    struct choices {
        std::string kept;
        std::string topology = "standby";
        std::string wan_delay = "0ms";
        bool tour = false;
        int brokers = 1;
    };
    const auto chosen = std::make_shared<choices>();
    options
        .add_option("--topology", chosen->topology,
                    "standby, active-active, hub, chain, or a configuration file")
        ->type_name("NAME|FILE")
        ->capture_default_str();
    options.add_option("--brokers", chosen->brokers, "In each region, 1 to 9")
        ->check(CLI::Range(1, static_cast<int>(broker::voters_max)).description(""))
        ->type_name("N")
        ->capture_default_str();
    options.add_option("--wan-delay", chosen->wan_delay, "The round trip between regions")
        ->type_name("DURATION")
        ->capture_default_str();
    options
        .add_option("--data", chosen->kept, "Keep the regions' data here, instead of deleting it at the end")
        ->type_name("DIR");

    options
        .add_flag("--tour", chosen->tour,
                  "Lose a region, fail over, get it back and fail back, all by itself")
        ->excludes("--topology", "--data");

    return [chosen, &options]() -> result<exit_status> {
        if (options.count("--log-level") == 0) {
            log::set_level(log::level::error);
        }
        const result<duration> delay = parse_duration(chosen->wan_delay);
        if (!delay) {
            return fail(delay.error().within("--wan-delay"));
        }
        TRY_ASSIGN(replicator::replicator_settings topology,
                   chosen->tour ? tour_topology() : load_topology(chosen->topology));
        TRY_ASSIGN(const std::string directory,
                   chosen->kept.empty() ? make_temporary_directory() : chosen->kept);
        const result<> ran = run_planned_demo(
            {std::move(topology), *delay, directory, program_invocation_name, chosen->tour, chosen->brokers});
        if (std::error_code problem; chosen->kept.empty()) {
            std::filesystem::remove_all(directory, problem);
        }
        TRY(ran);
        return exit_status::done;
    };
}

}  // namespace ferry::cli
