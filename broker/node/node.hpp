#pragma once

#include <functional>
#include <memory>

#include "base/io/environment.hpp"
#include "broker/node/node_settings.hpp"

namespace ferry::broker {

// What only the process knows.
struct process_facts {
    std::size_t open_files_max = 1024;    // The share of its limit that this node may use.
    std::function<duration()> idle_time;  // Of the node's loop, for the metrics.
};

// One broker, controller or both, on one event loop. Destroying it without stop() is as safe as a crash.
class node {
public:
    // When this returns, the logs are recovered and clients are served. In a cluster, that takes a
    // majority of the voters, for which it waits without end.
    static task<result<std::unique_ptr<node>>> start(environment& env, node_settings settings,
                                                     process_facts process = {});

    struct parts;
    explicit node(std::unique_ptr<parts> started);
    ~node();

    // With the real ports, if port 0 was asked for. The first listener's.
    [[nodiscard]] const address& advertised() const;
    [[nodiscard]] std::optional<address> http_address() const;
    [[nodiscard]] std::optional<address> registry_address() const;

    // Hands its partitions over, closes the connections, and checkpoints the logs so that the next start need
    // not read them.
    task<> stop();

private:
    std::unique_ptr<parts> parts_;
};

}  // namespace ferry::broker
