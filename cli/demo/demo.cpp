#include "cli/demo/demo.hpp"

#include <unistd.h>

#include "cli/broker_process.hpp"
#include "cli/command.hpp"
#include "cli/demo/screen.hpp"
#include "cli/demo/traffic.hpp"
#include "replicator/config/loader.hpp"
#include "replicator/flow/flow.hpp"
#include "replicator/service/control_server.hpp"
#include "replicator/service/pages.hpp"

namespace ferry::cli {
namespace {

// Not Kafka's 9092: an application that is set up for a real broker there should not find the demo.
constexpr std::uint16_t east_port = 19092;
constexpr std::uint16_t west_port = 29092;
constexpr duration demo_flow_stop_time = 3s;

class demo {
public:
    demo(system_environment& system, std::string data_directory)
        : system_{system}, env_{system.env()}, data_directory_{std::move(data_directory)} {}

    task<result<>> start() {
        CO_TRY_ASSIGN(where_.east, co_await start_region("east", east_port));
        CO_TRY_ASSIGN(where_.west, co_await start_region("west", west_port));
        CO_TRY_ASSIGN(replicator::replicator_settings settings,
                      replicator::settings_from({"east=" + where_.east.text(), "west=" + where_.west.text()}));
        CO_TRY(serve_operators(settings));

        replicator::flow_settings& flow = settings.flows.front();
        traffic_.emplace(env_, flow.source);
        CO_TRY(co_await traffic_->create_topic());
        flows_.add(replicator::start_flow(env_, std::move(flow), "demo"));
        tasks_.spawn(traffic_->run());
        tasks_.spawn(show_progress());
        co_return {};
    }

    task<> stop() {
        tasks_.cancel();
        co_await flows_.stop(env_.loop.now() + demo_flow_stop_time);
        for (const auto& region : regions_) {
            co_await region->stop();
        }
    }

    [[nodiscard]] const demo_addresses& addresses() const { return where_; }

private:
    // The usual address, or port 0 if that is taken.
    address usual_or_free(std::string_view user, address usual) {
        if (!env_.net.listen(usual)) {
            where_.notes.push_back(fmt::format("Port {} is busy, so {} uses another.", usual.port, user));
            usual.port = 0;
        }
        return usual;
    }

    task<result<address>> start_region(std::string name, std::uint16_t port) {
        const broker::node_settings settings{.data = data_directory_ + '/' + name, .listen = usual_or_free(name, {"127.0.0.1", port})};
        CO_TRY_ASSIGN(auto region, co_await broker::node::start(env_, settings, prepare_for_brokers(system_, 2)));
        co_return regions_.emplace_back(std::move(region))->advertised();
    }

    result<> serve_operators(const replicator::replicator_settings& settings) {
        TRY_ASSIGN(auto door, env_.net.listen(usual_or_free("the status page", settings.http_listen)));
        where_.pages = pages_.emplace(env_.loop, std::move(door), replicator::pages_of(flows_)).local();
        TRY_ASSIGN(control_, replicator::control_server::start(env_.loop, flows_, usual_or_free("the control API", settings.control_listen)));
        where_.control = control_->local();
        return {};
    }

    // A terminal gets one line that is redrawn, and anything else a line each second.
    task<> show_progress() {
        const bool on_terminal = isatty(STDOUT_FILENO) == 1;
        while (true) {
            co_await env_.loop.sleep_for(on_terminal ? 250ms : 1s);
            const std::string line = demo_progress((co_await flows_.statuses()).front(), traffic_->acknowledged());
            print(on_terminal ? fmt::format("\x1b[K{}\r", line) : line + '\n');
        }
    }

    system_environment& system_;
    environment& env_;
    std::string data_directory_;
    demo_addresses where_;
    std::vector<std::unique_ptr<broker::node>> regions_;
    replicator::flow_set flows_{env_.loop};
    std::optional<http::server> pages_;
    std::unique_ptr<replicator::control_server> control_;
    std::optional<demo_traffic> traffic_;
    task_group tasks_{env_.loop};
};

}  // namespace

task<result<>> run_demo(system_environment& system, std::string data_directory, std::string program) {
    demo running{system, std::move(data_directory)};
    CO_TRY(co_await running.start());
    print(demo_introduction(running.addresses(), program));
    co_await system.next_signal();
    co_await running.stop();
    print("\nStopped.\n");
    co_return {};
}

}  // namespace ferry::cli
