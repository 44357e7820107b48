#include "cli/demo/demo.hpp"

#include <algorithm>
#include <deque>
#include <sstream>

#include <unistd.h>

#include "base/text/nearest.hpp"
#include "base/text/printable.hpp"
#include "cli/broker_process.hpp"
#include "cli/command.hpp"
#include "cli/demo/keyboard.hpp"
#include "cli/demo/screen.hpp"
#include "cli/demo/traffic.hpp"
#include "cli/demo/wan_link.hpp"
#include "replicator/flow/flow.hpp"
#include "replicator/service/control_server.hpp"
#include "replicator/service/pages.hpp"

namespace ferry::cli {
namespace {

// Not Kafka's 9092: an application that is set up for a real broker there should not find the demo.
constexpr std::array<std::uint16_t, 2> first_region_ports{19092, 29092};
constexpr duration demo_flow_stop_time = 3s;

struct region {
    std::string name;
    std::unique_ptr<broker::node> broker;
    std::optional<demo_traffic> shop;  // In each region that some flow leaves.
    bool is_cut_off = false;
};

// A flow runs in its target region, so only its way to the source crosses the WAN.
struct crossing {
    region* source;
    region* target;
    std::unique_ptr<wan_link> link;
};

class demo {
public:
    demo(system_environment& system, demo_plan plan)
        : system_{system}, env_{system.env()}, plan_{std::move(plan)} {}

    task<result<>> start();
    task<> stop();
    [[nodiscard]] const demo_addresses& addresses() const { return where_; }

private:
    address usual_or_free(std::string_view user, address usual);
    region* region_named(std::string_view name);
    task<result<>> start_regions();
    task<result<>> start_flow(replicator::flow_settings flow);
    result<> serve_operators();
    task<> converse();
    std::string obey(const std::string& line);

    system_environment& system_;
    environment& env_;
    demo_plan plan_;
    demo_addresses where_;
    std::deque<region> regions_;
    std::vector<crossing> crossings_;  // One for each flow.
    replicator::flow_set flows_{env_.loop};
    std::optional<http::server> pages_;
    std::unique_ptr<replicator::control_server> control_;
    task_group tasks_{env_.loop};
};

task<result<>> demo::start() {
    where_.notes = plan_.topology.notices;
    CO_TRY(co_await start_regions());
    CO_TRY(serve_operators());
    for (const replicator::flow_settings& flow : plan_.topology.flows) {
        CO_TRY(co_await start_flow(flow));
    }
    tasks_.spawn(converse());
    co_return {};
}

task<> demo::stop() {
    tasks_.cancel();
    co_await flows_.stop(env_.loop.now() + demo_flow_stop_time);
    for (const region& each : regions_) {
        co_await each.broker->stop();
    }
}

// The usual address, or port 0 if that is taken.
address demo::usual_or_free(std::string_view user, address usual) {
    if (!env_.net.listen(usual)) {
        where_.notes.push_back(fmt::format("Port {} is busy, so {} uses another.", usual.port, user));
        usual.port = 0;
    }
    return usual;
}

region* demo::region_named(std::string_view name) {
    const auto found = std::ranges::find(regions_, name, &region::name);
    return found == regions_.end() ? nullptr : &*found;
}

task<result<>> demo::start_regions() {
    for (const replicator::flow_settings& flow : plan_.topology.flows) {
        for (const std::string& name : {flow.source.alias, flow.target.alias}) {
            if (region_named(name) == nullptr) {
                regions_.push_back({name});
            }
        }
    }
    for (std::size_t number = 0; number < regions_.size(); ++number) {
        region& each = regions_[number];
        const auto port = static_cast<std::uint16_t>(first_region_ports[number % 2] + number / 2);
        const broker::node_settings settings{.data = plan_.data_directory + '/' + each.name,
                                             .listen = usual_or_free(each.name, {"127.0.0.1", port}),
                                             .http = address{"127.0.0.1", 0}};
        CO_TRY_ASSIGN(each.broker, co_await broker::node::start(
                                       env_, settings, prepare_for_brokers(system_, regions_.size())));
        where_.regions.emplace_back(each.name, each.broker->advertised());
        if (const std::optional<address> pages = each.broker->http_address()) {
            where_.broker_pages.push_back(pages->text());
        }
    }
    co_return {};
}

task<result<>> demo::start_flow(replicator::flow_settings flow) {
    region& source = *region_named(flow.source.alias);
    region& target = *region_named(flow.target.alias);
    const address& far_end = source.broker->advertised();
    if (!source.shop) {
        source.shop.emplace(env_, kafka::cluster_settings{.alias = source.name, .bootstrap = {far_end}});
        CO_TRY(co_await source.shop->create_topic());
        tasks_.spawn(source.shop->run());
    }
    CO_TRY_ASSIGN(auto door, env_.net.listen({"127.0.0.1", 0}));
    crossings_.push_back(
        {&source, &target, std::make_unique<wan_link>(env_, std::move(door), far_end, plan_.wan_round_trip)});
    const address near_end = crossings_.back().link->near_end();
    flow.source = {.alias = source.name, .bootstrap = {near_end}, .address_map = {{far_end, near_end}}};
    flow.target = {.alias = target.name, .bootstrap = {target.broker->advertised()}};
    // Each region is one broker.
    flow.replication_factor.reset();
    flow.target_configs.erase("min.insync.replicas");
    flows_.add(replicator::start_flow(env_, std::move(flow), "demo"));
    co_return {};
}

result<> demo::serve_operators() {
    const replicator::replicator_settings usual;
    TRY_ASSIGN(auto door, env_.net.listen(usual_or_free("the status page", usual.http_listen)));
    where_.pages = pages_.emplace(env_.loop, std::move(door), replicator::pages_of(flows_)).local();
    TRY_ASSIGN(control_, replicator::control_server::start(
                             env_.loop, flows_, usual_or_free("the control API", usual.control_listen)));
    where_.control = control_->local();
    return {};
}

// A terminal gets a line for each flow that is redrawn above what is being typed. Anything else gets them
// anew each second.
task<> demo::converse() {
    const bool on_terminal = isatty(STDOUT_FILENO) == 1;
    keyboard input;
    for (bool is_drawn = false;; is_drawn = on_terminal) {
        co_await env_.loop.sleep_for(on_terminal ? 250ms : 1s);
        while (const std::optional<std::string> line = input.next_line()) {
            print(printable(obey(*line)) + "\n");
            is_drawn = false;
        }
        const std::vector<replicator::flow_status> statuses = co_await flows_.statuses();
        std::string lines;
        for (std::size_t i = 0; i < statuses.size(); ++i) {
            lines += demo_progress(statuses[i], crossings_[i].source->shop->acknowledged()) +
                     (on_terminal ? "\x1b[K\n" : "\n");
        }
        print(is_drawn ? fmt::format("\0337\x1b[{}F{}\0338", statuses.size(), lines) : lines);
    }
}

std::string demo::obey(const std::string& line) {
    std::string verb;
    std::string name;
    std::istringstream{line} >> verb >> name;
    if (verb != "cut" && verb != "restore") {
        return "Type `cut REGION` or `restore REGION`.";
    }
    region* const chosen = region_named(name);
    if (chosen == nullptr) {
        std::vector<std::string> names;
        std::ranges::transform(regions_, std::back_inserter(names), &region::name);
        return fmt::format("There is no region \"{}\"; {}", name, suggestion(name, names));
    }
    chosen->is_cut_off = verb == "cut";
    for (const crossing& each : crossings_) {
        each.link->set_cut(each.source->is_cut_off || each.target->is_cut_off);
    }
    return name +
           (chosen->is_cut_off ? " is cut off from the other regions. Its own clients go on." : " is back.");
}

}  // namespace

task<result<>> run_demo(system_environment& system, demo_plan plan) {
    demo running{system, plan};
    CO_TRY(co_await running.start());
    print(demo_introduction(running.addresses(), plan.topology.flows, plan.program));
    co_await system.next_signal();
    co_await running.stop();
    print("\nStopped.\n");
    co_return {};
}

}  // namespace ferry::cli
