#include "cli/demo/demo.hpp"

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include <CLI/CLI.hpp>

#include "base/async/combinators.hpp"
#include "base/log.hpp"
#include "cli/commands/commands.hpp"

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

result<> run_demo_in(const std::string& directory) {
    system_environment system;
    system.catch_signals({SIGINT, SIGTERM, SIGHUP});
    return block_on(system.env().loop, run_demo(system, directory, program_invocation_name));
}

}  // namespace

action define_demo(CLI::App& options) {
    auto kept = std::make_shared<std::string>();
    options.add_option("--data", *kept, "Keep the regions' data here, instead of deleting it at the end")->type_name("DIR");

    return [kept, &options]() -> result<exit_status> {
        if (options.count("--log-level") == 0) {
            log::set_level(log::level::warning);
        }
        TRY_ASSIGN(const std::string directory, kept->empty() ? make_temporary_directory() : *kept);
        const result<> ran = run_demo_in(directory);
        if (std::error_code problem; kept->empty()) {
            std::filesystem::remove_all(directory, problem);
        }
        TRY(ran);
        return exit_status::done;
    };
}

}  // namespace ferry::cli
