#pragma once

#include <list>
#include <memory>

#include "base/async/task_group.hpp"
#include "base/io/network.hpp"
#include "broker/server/connection.hpp"

namespace ferry::broker {

// Accepts Kafka clients and serves them with the registry's handlers. Destroying it closes every connection
// and cancels the handlers that are under way.
class server {
public:
    server(event_loop& loop, const handler_registry& handlers, node_security& security, server_limits limits,
           prometheus::Registry& metrics);

    // May be called for several listeners, which share the limits.
    void serve(std::unique_ptr<listener> entrance, listener_policy policy = {});

private:
    task<> accept_from(std::unique_ptr<listener> entrance, const listener_policy& policy);
    task<> run_connection(std::unique_ptr<stream> client, const listener_policy& policy);

    server_resources shared_;
    std::list<listener_policy> policies_;
    std::size_t connection_count_ = 0;
    bool reported_full_ = false;
    task_group tasks_;
};

}  // namespace ferry::broker
