#include "replicator/flow/lane_thread.hpp"

#include <optional>

#include "base/async/cross_thread.hpp"
#include "replicator/lane/lane.hpp"

namespace ferry::replicator {
namespace {

constexpr duration stop_poll_interval = 5ms;

}  // namespace

struct lane_thread::resident {
    std::optional<lane> running;
    std::optional<task_group> life;
};

lane_thread::lane_thread(environment& home, const flow_settings& flow, std::int32_t index,
                         std::shared_ptr<const lane_plan> plan)
    : home_{home.loop},
      resident_{std::make_unique<resident>()},
      worker_{home.workers.start_worker(fmt::format("lane-{}", index))} {
    environment& there = worker_->env();
    there.loop.post([here = resident_.get(), &there, flow, index, plan = std::move(plan)] {
        here->running.emplace(there, flow, index, plan);
        here->life.emplace(there.loop).spawn(here->running->run());
    });
}

lane_thread::~lane_thread() {
    worker_->env().loop.post([here = resident_.get()] {
        here->life.reset();
        here->running.reset();
    });
}

void lane_thread::follow(std::shared_ptr<const lane_plan> plan) {
    worker_->env().loop.post(
        [here = resident_.get(), plan = std::move(plan)] { here->running->follow(plan); });
}

void lane_thread::confirm_ownership(instant as_of) {
    worker_->env().loop.post([here = resident_.get(), as_of] { here->running->confirm_ownership(as_of); });
}

task<lane_report> lane_thread::report() {
    return call_on(home_, worker_->env().loop, [here = resident_.get()] { return here->running->report(); });
}

task<> lane_thread::stop(instant deadline) {
    const auto stop_and_look = [here = resident_.get()] {
        here->running->stop();
        return here->life->empty();
    };
    while (!co_await call_on(home_, worker_->env().loop, stop_and_look) && home_.now() < deadline) {
        co_await home_.sleep_for(stop_poll_interval);
    }
}

}  // namespace ferry::replicator
