#include "tests/simulation/scenario/stage.hpp"

#include <algorithm>

namespace ferry::simulation {
namespace {

task<result<replicator::flow_status>> ask_for_status(replicator::flow_control& flow) {
    co_return co_await flow.status();
}

std::string application_host(const std::string& region) {
    return region + "-apps";
}

}  // namespace

stage::stage(plan chosen, event_listener listener)
    : script{std::move(chosen)}, around{~script.seed}, listener_{std::move(listener)} {
    planted_bug = script.planted;
    threads_.emplace_back(around, hosts_.emplace_back("director"));
    for (const std::string& region : script.regions()) {
        for (int node = 0; node < script.cluster.nodes; ++node) {
            brokers.emplace_back(around, region, node, script);
        }
        threads_.emplace_back(around, hosts_.emplace_back(application_host(region)));
    }
    for (int number = 1; number <= script.instances; ++number) {
        const std::string& name =
            instances.emplace_back(around, fmt::format("ferry{}", number), script).machine.name;
        for (const address& broker : script.bootstrap("east")) {
            around.net.between(name, broker.host).delay = script.wan_delay;
            around.net.between(broker.host, name).delay = script.wan_delay;
        }
    }
}

void stage::note(event seen) {
    seen.time = now();
    seen.began = seen.began == 0 ? seen.time : seen.began;
    std::ranges::replace(seen.what, ' ', '-');
    if (listener_) {
        listener_(seen);
    }
    events_.push_back(std::move(seen));
}

void stage::note_once(event seen) {
    if (noted_.insert(line_of(seen)).second) {
        note(std::move(seen));
    }
}

void stage::note_fault(std::string_view what, std::string victim) {
    note({.kind = event_kind::fault, .client = std::move(victim), .what = std::string{what}});
}

environment& stage::applications_in(const std::string& region) {
    const auto place = std::ranges::find(hosts_, application_host(region), &host::name);
    return std::next(threads_.begin(), std::distance(hosts_.begin(), place))->env();
}

std::vector<service*> stage::services() {
    std::vector<service*> all;
    for (service& each : brokers) {
        all.push_back(&each);
    }
    for (service& each : instances) {
        all.push_back(&each);
    }
    return all;
}

std::vector<std::string> stage::client_hosts() const {
    std::vector<std::string> names;
    std::ranges::transform(script.regions(), std::back_inserter(names), application_host);
    for (const service& each : instances) {
        // Twice, since it is the one on trial.
        names.insert(names.end(), 2, each.machine.name);
    }
    for (const service& each : brokers) {
        if (script.is_replicated()) {
            names.push_back(each.machine.name);
        }
    }
    return names;
}

task<> stage::keep_services_up() {
    while (true) {
        for (service* each : services()) {
            if (!each->is_up() && !each->is_under_fault) {
                each->start();
            }
        }
        co_await pause(100ms, 400ms);
    }
}

task<result<replicator::flow_status>> stage::status_of(std::string flow) {
    return ask_ferry<replicator::flow_status>(std::move(flow), ask_for_status);
}

kafka::cluster_settings stage::client_settings(const std::string& region, const char* user) const {
    kafka::cluster_settings settings{.alias = region,
                                     .bootstrap = script.bootstrap(region),
                                     .client_id = user,
                                     .connect_timeout = 1s,
                                     .request_timeout = 2s};
    if (script.has(trait::acls)) {
        settings.sasl = {.username = user, .password = user};
    }
    return settings;
}

std::string stage::log_name(const std::string& region, const kafka::topic_partition& which,
                            std::int64_t offset) const {
    const std::string name = region + '/' + which.text();
    return cuts_.contains(name) && offset >= cuts_.at(name) ? name + "/again" : name;
}

void stage::note_cut(const std::string& region, const kafka::topic_partition& which, std::int64_t offset) {
    const std::string log = log_name(region, which);
    note({.kind = event_kind::cut, .log = log, .offset = offset, .end = INT64_MAX});
    cuts_[log] = offset;
}

bool stage::leaders_are_settled_since(std::int64_t time) const {
    constexpr std::int64_t catching_up_time = 4s / 1us;
    return !script.is_replicated() ||
           (partings_under_way == 0 &&
            (last_parting_ended == 0 || last_parting_ended + catching_up_time < time));
}

void stage::set_east_cut_off(bool is_cut_off) {
    const auto change = is_cut_off ? &fabric::block : &fabric::unblock;
    for (const service& instance : instances) {
        for (const address& broker : script.bootstrap("east")) {
            (around.net.*change)(instance.machine.name, broker.host);
            (around.net.*change)(broker.host, instance.machine.name);
        }
    }
}

broker_service& stage::broker_in(const std::string& region) {
    return *std::ranges::find_if(brokers, [&](const broker_service& each) {
        return each.region == region && each.may_lose_records();
    });
}

std::vector<kafka::topic_partition> data_partitions(const kafka::cluster& kafka) {
    std::vector<kafka::topic_partition> found;
    for (const auto& [name, topic] : kafka.view().topics) {
        for (int index = 0; name.ends_with(topic_name) && index < std::ssize(topic.partitions); ++index) {
            found.push_back({name, index});
        }
    }
    return found;
}

}  // namespace ferry::simulation
