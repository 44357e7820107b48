#pragma once

#include <map>
#include <vector>

#include "base/async/event_loop.hpp"
#include "tests/simulation/world/dice.hpp"
#include "tests/simulation/world/host.hpp"

namespace ferry::simulation {

class thread_loop;

// The one clock, and the choice of which simulated thread runs next.
class scheduler {
public:
    explicit scheduler(std::uint64_t seed) : chance_{seed} {}

    [[nodiscard]] instant now() const { return now_; }
    [[nodiscard]] duration elapsed() const { return now_ - start; }
    dice& chance() { return chance_; }

    // Gives one thread a round. If none has work, the clock first jumps to the moment when one has.
    void step();

private:
    friend class thread_loop;

    static constexpr instant start{1h};

    dice chance_;
    instant now_ = start;
    std::vector<thread_loop*> threads_;
    std::vector<thread_loop*> due_;
};

// The event loop of one simulated thread.
class thread_loop final : public event_loop {
public:
    thread_loop(scheduler& clock, const host& machine);
    ~thread_loop() override;

    [[nodiscard]] instant now() const override { return clock_.now(); }
    [[nodiscard]] wall_time wall_now() const override;
    void post(callback work) override { posted_.push_back(std::move(work)); }
    // The work and its `done` each come after a delay of their own, so a kill can fall between them.
    void offload(callback work, callback done) override;
    // Turns the whole world, since this thread may be waiting for any other.
    void turn() override { clock_.step(); }

    void run_posted();

private:
    friend class scheduler;

    // instant::max() if it waits for another thread, or its host does not run.
    [[nodiscard]] instant next_work() const;
    void run_round();

    scheduler& clock_;
    const host& machine_;
    std::vector<callback> posted_;
    std::multimap<instant, callback> offloaded_;
};

}  // namespace ferry::simulation
