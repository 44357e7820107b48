#pragma once

#include <list>
#include <set>

#include "kafka/client/cluster.hpp"
#include "tests/simulation/checker/history.hpp"
#include "tests/simulation/scenario/services.hpp"

namespace ferry::simulation {

// All the hosts of one run, and its history.
class stage {
public:
    using event_listener = std::function<void(const event&)>;

    stage(plan chosen, event_listener listener);

    // As events have it.
    [[nodiscard]] std::int64_t now() const { return around.clock.elapsed() / 1us; }
    dice& chance() { return around.clock.chance(); }
    // Gives it the present time, and also as `began` unless that is set.
    void note(event seen);
    // For what ferry reports again and again.
    void note_once(event seen);
    void note_fault(std::string_view what, std::string victim);
    [[nodiscard]] const history& events() const { return events_; }

    // Of the thread that directs the run. No fault stops it.
    environment& env() { return threads_.front().env(); }
    environment& applications_in(const std::string& region);
    suspension pause(duration least, duration most) {
        return env().loop.sleep_for(chance().between(least, most));
    }

    // Mostly short, and sometimes past the session and request time-outs.
    suspension outage() { return chance().one_in(5) ? pause(5s, 12s) : pause(50ms, 2s); }

    [[nodiscard]] kafka::cluster_settings client_settings(const std::string& region, const char* user) const;
    // What replaces the part of a log that was cut off counts as another log.
    [[nodiscard]] std::string log_name(const std::string& region, const kafka::topic_partition& which,
                                       std::int64_t offset = INT64_MAX) const;
    void note_cut(const std::string& region, const kafka::topic_partition& which, std::int64_t offset);

    // A leader that was deposed while it was cut off gives an old end, as in Kafka (docs/guarantees.md).
    [[nodiscard]] bool leaders_are_settled_since(std::int64_t time) const;

    // Between east and every instance.
    void set_east_cut_off(bool is_cut_off);
    // In a cluster, the one that may lose records.
    broker_service& broker_in(const std::string& region);
    [[nodiscard]] std::vector<service*> services();
    // Those that reach brokers, and can be parted from them.
    [[nodiscard]] std::vector<std::string> client_hosts() const;
    // Starts what is down, as a service manager would. Runs for ever.
    task<> keep_services_up();

    // Of any instance, as through a load balancer.
    template <class T>
    task<result<T>> ask_ferry(std::string flow, ferry_service::question<T> work) {
        return chance().one_of(instances).template ask<T>(env().loop, std::move(flow), std::move(work));
    }
    task<result<replicator::flow_status>> status_of(std::string flow);

    const plan script;
    world around;
    std::list<broker_service> brokers;
    std::list<ferry_service> instances;
    int faults_under_way = 0;
    int partings_under_way = 0;  // Faults that can keep a node from hearing of the others.
    std::int64_t last_parting_ended = 0;
    int late_requests_under_way = 0;
    std::string awaited;  // What the run is waiting for, in case it is stuck there.

private:
    std::list<host> hosts_;
    std::list<simulated_thread> threads_;  // One for each of those hosts.
    history events_;
    std::set<std::string> noted_;
    std::map<std::string, std::int64_t> cuts_;  // By log.
    event_listener listener_;
};

// Those of the applications' topic and of its copies, as of the latest refresh_all.
std::vector<kafka::topic_partition> data_partitions(const kafka::cluster& kafka);

}  // namespace ferry::simulation
