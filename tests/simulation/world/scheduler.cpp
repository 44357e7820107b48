#include "tests/simulation/world/scheduler.hpp"

#include <utility>

#include "base/invariant.hpp"

namespace ferry::simulation {
namespace {

// Rounds take time, so that a thread that never waits cannot stop the clock.
constexpr duration round_time = 5us;

duration blocking_time(dice& chance) {
    return chance.one_in(200) ? chance.between(5ms, 100ms) : chance.between(20us, 1ms);
}

}  // namespace

void scheduler::step() {
    instant earliest = instant::max();
    for (thread_loop* thread : threads_) {
        const instant wanted = std::max(thread->next_work(), now_);
        if (wanted < earliest) {
            earliest = wanted;
            due_.clear();
        }
        if (wanted == earliest) {
            due_.push_back(thread);
        }
    }
    INVARIANT(earliest != instant::max(), "every thread waits for something that cannot happen");
    now_ = earliest + round_time;
    chance_.one_of(due_)->run_round();
}

thread_loop::thread_loop(scheduler& clock, const host& machine) : clock_{clock}, machine_{machine} {
    clock_.threads_.push_back(this);
}

thread_loop::~thread_loop() {
    std::erase(clock_.threads_, this);
}

wall_time thread_loop::wall_now() const {
    constexpr wall_time origin = std::chrono::sys_days{std::chrono::year{2026} / 1 / 1};
    return origin + std::chrono::floor<std::chrono::milliseconds>(clock_.elapsed() + machine_.clock_error);
}

void thread_loop::offload(callback work, callback done) {
    const instant worked = now() + blocking_time(clock_.chance());
    offloaded_.emplace(worked, std::move(work));
    offloaded_.emplace(worked + blocking_time(clock_.chance()), std::move(done));
}

void thread_loop::run_posted() {
    for (callback& work : std::exchange(posted_, {})) {
        work();
    }
}

instant thread_loop::next_work() const {
    if (!machine_.runs()) {
        return instant::max();
    }
    if (has_ready() || !posted_.empty()) {
        return now();
    }
    const instant timer = next_deadline().value_or(instant::max());
    return offloaded_.empty() ? timer : std::min(timer, offloaded_.begin()->first);
}

void thread_loop::run_round() {
    if (!offloaded_.empty() && offloaded_.begin()->first <= now()) {
        offloaded_.extract(offloaded_.begin()).mapped()();
    }
    if (machine_.runs()) {
        run_posted();
        resume_ready();
    }
}

}  // namespace ferry::simulation
