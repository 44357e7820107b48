#pragma once

#include "base/io/environment.hpp"
#include "tests/simulation/world/fabric.hpp"

namespace ferry::simulation {

struct world {
    explicit world(std::uint64_t seed) : clock{seed} {}

    scheduler clock;
    fabric net{clock};
};

// A thread on a host, with the environment that shipped code takes. A process is its first thread.
class simulated_thread final : public worker, worker_source {
public:
    simulated_thread(world& around, host& machine)
        : world_{around},
          machine_{machine},
          random_{around.clock.chance().next()},
          loop_{around.clock, machine},
          net_{around.net.attach(loop_, machine)} {}

    ~simulated_thread() override { loop_.run_posted(); }

    environment& env() override { return env_; }

private:
    std::unique_ptr<worker> start_worker(const std::string& /*name*/) override {
        return std::make_unique<simulated_thread>(world_, machine_);
    }

    world& world_;
    host& machine_;
    dice random_;
    thread_loop loop_;
    std::unique_ptr<network> net_;
    environment env_{loop_, random_, *net_, machine_.disk, *this};
};

}  // namespace ferry::simulation
