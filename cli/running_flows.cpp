#include "cli/running_flows.hpp"

#include <algorithm>
#include <filesystem>

#include "base/async/cross_thread.hpp"
#include "base/log.hpp"
#include "replicator/flow/flow.hpp"

namespace ferry::cli {
namespace {

constexpr duration file_poll_interval = 500ms;
constexpr duration replaced_flow_stop_time = 4s;

}  // namespace

task<> running_flows::run(replicator::replicator_settings first) {
    co_await apply(std::move(first));
    // The first reload is silent if nothing has changed, and leaves no moment in which a change is missed.
    std::optional<std::string> loaded;
    std::optional<std::string> before = co_await read_file();
    while (true) {
        if (!reload_wanted_) {
            co_await asked_.wait_for(file_poll_interval);
        }
        const std::optional<std::string> now = co_await read_file();
        // A file that is still being written differs from one look to the next.
        if (std::exchange(reload_wanted_, false) || (now && now == before && now != loaded)) {
            loaded = now;
            co_await reload();
        }
        before = now;
    }
}

void running_flows::ask_for_reload() {
    reload_wanted_ = true;
    asked_.notify_all();
}

// By its content, since Kubernetes replaces a mounted file through a link. A pipe cannot be read again.
task<std::optional<std::string>> running_flows::read_file() {
    return run_blocking(env_.loop, [path = options_.file]() -> std::optional<std::string> {
        std::error_code ignored;
        if (!path || !std::filesystem::is_regular_file(*path, ignored)) {
            return std::nullopt;
        }
        return config::process_surroundings().file(*path).value_or("");
    });
}

task<> running_flows::reload() {
    auto next = co_await run_blocking(env_.loop, [options = options_] { return options.load(); });
    if (!next) {
        log::warning("the configuration is not reloaded, and the flows run as before: {}",
                     next.error().message);
        flows_.set_config_problem(next.error().message);
        co_return;
    }
    flows_.set_config_problem(std::nullopt);
    co_await apply(*std::move(next));
}

task<> running_flows::apply(replicator::replicator_settings next) {
    const std::vector<replicator::flow_settings> before = applied_ ? applied_->flows : decltype(before){};
    for (const std::string& notice : next.notices) {
        if (!applied_ || std::ranges::count(applied_->notices, notice) == 0) {
            log::warning("{}", notice);
        }
    }
    if (applied_ &&
        (next.control_listen != applied_->control_listen || next.http_listen != applied_->http_listen ||
         next.control_access != applied_->control_access || next.http_access != applied_->http_access)) {
        log::warning(
            "`control` and `http` change only at the next start. Their former callers stay until then");
    }
    std::vector<std::string> outdated;
    for (const replicator::flow_settings& flow : before) {
        if (std::ranges::count(next.flows, flow) == 0) {
            log::info("{}: stopping, since the configuration has changed", flow.name);
            outdated.push_back(flow.name);
        }
    }
    co_await flows_.remove(std::move(outdated), env_.loop.now() + replaced_flow_stop_time);
    for (const replicator::flow_settings& flow : next.flows) {
        if (std::ranges::count(before, flow) == 0) {
            flows_.add(replicator::start_flow(env_, flow, instance_name_));
        }
    }
    applied_ = std::move(next);
}

}  // namespace ferry::cli
