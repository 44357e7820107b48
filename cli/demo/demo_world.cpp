#include "cli/demo/demo_world.hpp"

#include <algorithm>

#include "base/text/nearest.hpp"
#include "cli/broker_process.hpp"
#include "replicator/flow/flow.hpp"

namespace ferry::cli {
namespace {

// Not Kafka's 9092: an application that is set up for a real broker there should not find the demo.
constexpr std::array<std::uint16_t, 2> first_region_ports{19092, 29092};
constexpr duration demo_flow_stop_time = 3s;

}  // namespace

task<result<>> demo_world::start() {
    where_.notes = plan_.topology.notices;
    CO_TRY(co_await start_regions());
    CO_TRY(serve_operators());
    for (const replicator::flow_settings& flow : plan_.topology.flows) {
        CO_TRY(start_flow(flow));
    }
    co_return {};
}

task<> demo_world::stop() {
    co_await flows_.stop(env_.loop.now() + demo_flow_stop_time);
    for (demo_region& each : regions_) {
        co_await each.stop();
    }
}

result<demo_region*> demo_world::find_region(const std::string& name) {
    if (demo_region* const found = region_named(name)) {
        return found;
    }
    std::vector<std::string> names;
    std::ranges::transform(regions_, std::back_inserter(names), &demo_region::name);
    return fail(error_kind::not_found, "There is no region \"{}\"; {}", name, suggestion(name, names));
}

result<> demo_world::set_cut_off(const std::string& region_name, bool is_cut_off) {
    TRY_ASSIGN(demo_region* const chosen, find_region(region_name));
    chosen->is_cut_off = is_cut_off;
    for (const crossing& each : crossings_) {
        each.link->set_cut(each.source->is_cut_off || each.target->is_cut_off);
    }
    return {};
}

kafka::cluster_settings demo_world::cluster_in(const std::string& region_name) {
    return {.alias = region_name,
            .bootstrap = region_named(region_name)->addresses(),
            .registry = region_named(region_name)->registry()};
}

// The usual address, or port 0 if that is taken.
address demo_world::usual_or_free(std::string_view user, address usual) {
    if (!env_.net.listen(usual)) {
        where_.notes.push_back(fmt::format("Port {} is busy, so {} uses another.", usual.port, user));
        usual.port = 0;
    }
    return usual;
}

demo_region* demo_world::region_named(std::string_view name) {
    const auto found = std::ranges::find(regions_, name, &demo_region::name);
    return found == regions_.end() ? nullptr : &*found;
}

task<result<>> demo_world::start_regions() {
    std::vector<std::string> names;
    for (const replicator::flow_settings& flow : plan_.topology.flows) {
        for (const std::string& name : {flow.source.alias, flow.target.alias}) {
            if (std::ranges::count(names, name) == 0) {
                names.push_back(name);
            }
        }
    }
    const broker::process_facts facts = prepare_for_brokers(system_, names.size() * plan_.brokers);
    for (std::size_t number = 0; const std::string& name : names) {
        demo_region& region = regions_.emplace_back(env_, name, plan_.data_directory + '/' + name, facts);
        const auto port = static_cast<std::uint16_t>(first_region_ports[number % 2] + number / 2);
        ++number;
        CO_TRY(co_await region.start(plan_.brokers, usual_or_free(name, {"127.0.0.1", port})));
        where_.regions.emplace_back(name, region.addresses());
        if (std::ranges::any_of(plan_.topology.flows,
                                [](const auto& flow) { return flow.schemas || !flow.transforms.empty(); })) {
            where_.notes.push_back(
                fmt::format("The schema registry of {} is at {}.", name, region.registry().urls.front()));
        }
        std::ranges::transform(region.pages(), std::back_inserter(where_.broker_pages), &address::text);
    }
    co_return {};
}

result<> demo_world::start_flow(replicator::flow_settings flow) {
    demo_region& source = *region_named(flow.source.alias);
    demo_region& target = *region_named(flow.target.alias);
    flow.source = {.alias = source.name(), .registry = source.registry()};
    for (const address& far_end : source.addresses()) {
        TRY_ASSIGN(auto door, env_.net.listen({"127.0.0.1", 0}));
        crossings_.push_back(
            {&source, &target,
             std::make_unique<wan_link>(env_, std::move(door), far_end, plan_.wan_round_trip)});
        flow.source.address_map[far_end] =
            flow.source.bootstrap.emplace_back(crossings_.back().link->near_end());
    }
    flow.target = cluster_in(target.name());
    // The file's own were meant for other clusters.
    flow.replication_factor.reset();
    flow.target_configs.erase("min.insync.replicas");
    flows_.add(replicator::start_flow(env_, std::move(flow), "demo"));
    return {};
}

result<> demo_world::serve_operators() {
    const replicator::replicator_settings usual;
    TRY_ASSIGN(auto door, env_.net.listen(usual_or_free("the status page", usual.http_listen)));
    where_.pages = pages_.emplace(env_.loop, std::move(door), replicator::pages_of(flows_)).local();
    TRY_ASSIGN(control_, replicator::control_server::start(
                             env_.loop, flows_, usual_or_free("the control API", usual.control_listen)));
    where_.control = control_->local();
    return {};
}

}  // namespace ferry::cli
