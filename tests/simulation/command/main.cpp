// Runs one seed, or judges one history. scripts/simulate is the way to call it.
#include <charconv>
#include <fstream>
#include <sstream>

#include "base/log.hpp"
#include "tests/simulation/checker/checker.hpp"
#include "tests/simulation/scenario/run.hpp"

namespace ferry::simulation {
namespace {

result<verdict> judge_file(const std::string& path) {
    const std::ifstream file{path};
    if (!file) {
        return fail(error_kind::not_found, "cannot read {}", path);
    }
    std::ostringstream text;
    text << file.rdbuf();
    TRY_ASSIGN(const history events, parse_history(text.str()));
    verdict found = judge(events);
    fmt::print("{}: {} events, {}\n{}", path, events.size(), found.is_clean() ? "ok" : "FAILED",
               found.text());
    return found;
}

result<verdict> run_seed(std::string_view number, bool is_traced, bool is_replicated) {
    std::uint64_t seed = 0;
    const auto [rest, problem] = std::from_chars(number.begin(), number.end(), seed);
    if (problem != std::errc{} || rest != number.end()) {
        return fail(error_kind::invalid, "\"{}\" is no seed. Give a whole number", number);
    }
    log::set_level(is_traced ? log::level::info : log::level::error);
    const plan chosen = is_replicated ? cluster_plan_for(seed) : plan_for(seed);
    const history events = simulate(chosen, [is_traced](const event& seen) {
        if (is_traced) {
            fmt::print("{}\n", line_of(seen));
            std::ignore = std::fflush(stdout);  // In step with ferry's log.
        }
    });
    verdict found = judge(events);
    std::string report = fmt::format(
        "{}seed {} {}: {}; {} s, {} writes, {} faults, {} operations, digest {}\n", is_traced ? "# " : "",
        seed, found.is_clean() ? "ok" : "FAILED", chosen.summary(), events.back().time / 1'000'000,
        count_of(events, event_kind::send), count_of(events, event_kind::fault),
        count_of(events, event_kind::operation), digest_of(text_of(events)));
    std::istringstream anomalies{found.text()};
    for (std::string line; std::getline(anomalies, line);) {
        report += fmt::format("{}   {}\n", is_traced ? "#" : " ", line);
    }
    fmt::print("{}", report);
    return found;
}

result<verdict> dispatch(std::vector<std::string> arguments) {
    const bool is_replicated = std::erase(arguments, "--cluster") > 0;
    if (arguments.size() == 1) {
        return run_seed(arguments[0], false, is_replicated);
    }
    if (arguments.size() == 2 && arguments[0] == "--trace") {
        return run_seed(arguments[1], true, is_replicated);
    }
    if (arguments.size() == 2 && arguments[0] == "--check") {
        return judge_file(arguments[1]);
    }
    return fail(error_kind::invalid, "give [--cluster] SEED, [--cluster] --trace SEED or --check FILE");
}

}  // namespace
}  // namespace ferry::simulation

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): an exception is a bug.
    const auto found = ferry::simulation::dispatch({arguments + 1, arguments + count});
    if (!found) {
        fmt::print(stderr, "simulate: {}\n", found.error().message);
        return 2;
    }
    return found->is_clean() ? 0 : 1;
}
