#include "tests/simulation/scenario/run.hpp"

#include "base/async/combinators.hpp"
#include "base/log.hpp"
#include "tests/simulation/scenario/clients/replicas.hpp"
#include "tests/simulation/scenario/faults/nemesis.hpp"
#include "tests/simulation/scenario/faults/upheaval.hpp"
#include "tests/simulation/scenario/on_call.hpp"

namespace ferry::simulation {
namespace {

// From the last fault's start. Longer than a transaction's time-out and a failover's together.
constexpr duration recovery_time_max = 180s;
constexpr duration final_read_time_max = 60s;
// Just after a hand-over, stranded records are still being counted, and a wall clock may have jumped back.
constexpr duration settling_time = 5s;

class director {
public:
    explicit director(stage& scene) : stage_{scene}, plan_{scene.script}, loop_{scene.env().loop} {}

    task<> run() {
        background_.spawn(stage_.keep_services_up());
        note_routes();
        co_await within(plan_.fault_time + recovery_time_max, play());
        co_await within(final_read_time_max, read_everything());
    }

private:
    task<> within(duration limit, task<> work) {
        const bool has_ended =
            (co_await with_deadline(loop_, loop_.now() + limit, std::move(work))).has_value();
        stage_.note({.kind = event_kind::await,
                     .outcome = has_ended ? call_outcome::ok : call_outcome::failed,
                     .what = stage_.awaited});
    }

    task<> play() {
        co_await set_up();
        if (plan_.change != upheaval::none) {
            // The consumer starts afterwards: no offset can keep its meaning through such a change.
            co_await nemesis_.run(plan_.fault_time / 2);
            co_await change_history(stage_, clients_, workload_);
            background_.spawn(confirm_new_source());
        }
        workload_.start_consumer("east", false);
        background_.spawn(clients_.watch());

        task_group troubles{loop_};
        troubles.spawn(nemesis_.run(plan_.fault_time));
        if (plan_.episodes.empty()) {
            co_await stage_.pause(plan_.fault_time / 3, plan_.fault_time);
            if (plan_.shape != topology::alone) {
                co_await on_call_.move_group();
            }
        } else {
            co_await on_call_.play_episodes();
        }
        stage_.awaited = "the-faults-to-heal";
        co_await troubles.join();
        co_await stop_producers();
        co_await await_copies();
        co_await loop_.sleep_for(settling_time);
        co_await await_copies();
    }

    task<> set_up() {
        stage_.awaited = "the-brokers";
        for (const std::string& region : plan_.regions()) {
            co_await clients_.admit_applications(region);
        }
        for (const std::string& region : plan_.writing_regions()) {
            co_await clients_.create_topic(region);
        }
        co_await await_first_contact();
        for (const std::string& region : plan_.writing_regions()) {
            workload_.start_producers(region);
        }
        if (plan_.has(trait::writing_group)) {
            stage_.note({.kind = event_kind::gated, .group = group_name});
        }
    }

    // Ferry waits for an operator's word before it copies from another cluster.
    task<> confirm_new_source() {
        const auto resume = [](replicator::flow_control& flow) { return flow.resume(std::nullopt); };
        while (plan_.change == upheaval::source_rebuilt) {
            co_await stage_.pause(1s, 3s);
            const std::string flow = plan_.flows().front().name();
            const auto status = co_await stage_.status_of(flow);
            if (!status || !status->problem.value_or("").starts_with("Another cluster answers")) {
                continue;
            }
            for (int partition = 0; partition < plan_.partitions; ++partition) {
                stage_.note_once({.kind = event_kind::gap,
                                  .log = stage_.log_name("east", {topic_name, partition}, -1),
                                  .offset = 0,
                                  .end = 0});
            }
            std::ignore = co_await stage_.ask_ferry<void>(flow, resume);
        }
    }

    task<> stop_producers() {
        for (const std::string& region : plan_.regions()) {
            co_await workload_.stop_producers(region);
        }
    }

    // Flows that begin with records on both sides of one name halt, and ask whose they are. What is deleted
    // before a flow has journaled its start is no gap to it. And a flow without topics cannot be forced over.
    task<> await_first_contact() {
        if ((plan_.shape == topology::active_active && plan_.keeps_names) ||
            plan_.has(fault_kind::retention) || plan_.has(episode::forced)) {
            co_await await_copies();
        }
    }

    task<> await_copies() {
        for (const flow_plan& flow : plan_.flows()) {
            // Until a promotion has handed its topics over, both directions are failed over.
            flow_plan running = flow;
            while (co_await await_caught_up(running.name()) == replicator::flow_state::failed_over) {
                std::swap(running.from, running.to);
            }
        }
    }

    task<replicator::flow_state> await_caught_up(std::string flow) {
        for (const instant since = loop_.now();; co_await stage_.pause(300ms, 600ms)) {
            if (!plan_.episodes.empty()) {
                co_await on_call_.rescue_stranded();
            }
            stage_.awaited = "zero-lag-in-" + flow;
            const duration waited = loop_.now() - since;
            const auto status = co_await stage_.status_of(flow);
            if (status && is_caught_up(*status, waited)) {
                clients_.note_gaps(*status);
                co_return status->state;
            }
            if (status) {
                log::info("director: {} is {}: {}", flow, name_of(status->state),
                          status->problem.value_or(""));
            }
        }
    }

    static bool is_caught_up(const replicator::flow_status& status, duration waited) {
        // Stranded records are counted every second.
        constexpr duration recount_time = 3s;
        if (status.state == replicator::flow_state::failed_over) {
            const auto is_clear = [](const auto& topic) { return topic.stranded_records == 0; };
            return waited > recount_time && std::ranges::all_of(status.failover.topics, is_clear);
        }
        const auto has_no_lag = [](const auto& partition) { return partition.lag_records == 0; };
        const std::optional<double> lag = status.lag_seconds();
        return !status.partitions.empty() && std::ranges::all_of(status.partitions, has_no_lag) && lag &&
               *lag < to_seconds(waited);
    }

    task<> read_everything() {
        co_await stop_producers();  // They still run if the play was stuck.
        stage_.awaited = "the-final-reads";
        for (const std::string& region : plan_.regions()) {
            co_await clients_.read_everything(region);
        }
        stage_.awaited = "every-replica-to-be-in-sync";
        for (const std::string& region : plan_.regions()) {
            if (plan_.is_replicated()) {
                co_await read_replicas(stage_, clients_, region);
            }
        }
    }

    void note_routes() {
        if (plan_.shape == topology::chain) {
            const std::string on_west = plan_.copy_name("east", topic_name);
            note_route("east", "west", on_west);
            note_route("east", "north", plan_.copy_name("west", on_west));
            return;
        }
        for (const flow_plan& flow : plan_.flows()) {
            note_route(flow.from, flow.to, plan_.copy_name(flow.from, topic_name));
        }
        if (!plan_.episodes.empty()) {
            note_route("west", "east", plan_.copy_name("west", topic_name));
        }
    }

    void note_route(const std::string& from, const std::string& to, const std::string& copy) {
        for (int partition = 0; partition < plan_.partitions; ++partition) {
            stage_.note({.kind = event_kind::route,
                         .log = stage_.log_name(from, {topic_name, partition}),
                         .copy = stage_.log_name(to, {copy, partition})});
        }
    }

    stage& stage_;
    const plan& plan_;
    event_loop& loop_;
    observer clients_{stage_};
    applications workload_{stage_};
    nemesis nemesis_{stage_, clients_};
    on_call on_call_{stage_, clients_, workload_};
    task_group background_{loop_};
};

}  // namespace

history simulate(const plan& chosen, std::function<void(const event&)> listener) {
    stage scene{chosen, std::move(listener)};
    director story{scene};
    block_on(scene.env().loop, story.run());
    return scene.events();
}

std::map<std::string, std::string> files_after(const plan& chosen, const std::string& region) {
    stage scene{chosen, {}};
    director story{scene};
    block_on(scene.env().loop, story.run());
    test::memory_disk& disk = scene.broker_in(region).machine.disk;
    std::map<std::string, std::string> files;
    for (const std::string& path : disk.paths_ending("")) {
        files[path] = disk.contents(path);
    }
    return files;
}

int count_of(const history& events, event_kind kind, std::string_view what, call_outcome outcome) {
    return static_cast<int>(std::ranges::count_if(events, [&](const event& seen) {
        return seen.kind == kind && seen.outcome == outcome && (what.empty() || seen.what == what);
    }));
}

}  // namespace ferry::simulation
