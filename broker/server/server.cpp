#include "broker/server/server.hpp"

#include "base/log.hpp"

namespace ferry::broker {
namespace {

// Accepting fails when file descriptors run out, which trying again at once would not cure.
constexpr duration accept_retry_pause = 250ms;

}  // namespace

server::server(event_loop& loop, const handler_registry& handlers, node_security& security,
               server_limits limits, prometheus::Registry& metrics)
    : shared_{loop,
              handlers,
              security,
              limits,
              memory_budget{loop, limits.buffered_bytes_max},
              server_metrics{metrics}},
      tasks_{loop} {}

void server::serve(std::unique_ptr<listener> entrance, listener_policy policy) {
    tasks_.spawn(accept_from(std::move(entrance), policies_.emplace_back(std::move(policy))));
}

task<> server::accept_from(std::unique_ptr<listener> entrance, const listener_policy& policy) {
    while (true) {
        result<std::unique_ptr<stream>> client = co_await entrance->accept();
        if (!client) {
            log::warning("cannot accept a connection on {}: {}", entrance->local().text(),
                         client.error().message);
            co_await shared_.loop.sleep_for(accept_retry_pause);
        } else if (connection_count_ < shared_.limits.connections_max) {
            reported_full_ = false;
            shared_.metrics.set_connections(++connection_count_);
            tasks_.spawn(run_connection(std::move(*client), policy));
        } else {
            shared_.metrics.connection_dropped(drop_cause::too_many_connections);
            if (!std::exchange(reported_full_, true)) {
                log::warning("{} connections are open, so new ones are closed. Raise max.connections.",
                             connection_count_);
            }
            co_await shared_.loop.yield();
        }
    }
}

task<> server::run_connection(std::unique_ptr<stream> client, const listener_policy& policy) {
    connection served{shared_, policy, std::move(client)};
    co_await served.run();
    shared_.metrics.set_connections(--connection_count_);
}

}  // namespace ferry::broker
