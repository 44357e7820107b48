#pragma once

#include "base/async/combinators.hpp"
#include "broker/node/node.hpp"
#include "kafka/client/cluster.hpp"
#include "tests/simulation/world/world.hpp"

namespace ferry::fuzz {

// An empty broker in a simulated world, and a client of it. Only one may exist at a time.
class lone_broker {
public:
    lone_broker(const std::string& topic, std::int32_t partitions);
    ~lone_broker();
    lone_broker(const lone_broker&) = delete;
    lone_broker& operator=(const lone_broker&) = delete;

    // Stops it, and starts it on what it has stored.
    result<> restart();

    template <class T>
    value_of<T> run(task<T> work) {
        return block_on(env().loop, std::move(work));
    }

    environment& env() { return thread_.env(); }
    kafka::cluster& client() { return client_; }
    static address place() { return {"broker", 9092}; }

private:
    void stop();

    simulation::world world_{1};
    simulation::simulated_thread thread_;
    std::unique_ptr<broker::node> node_;
    kafka::cluster client_;
};

}  // namespace ferry::fuzz
