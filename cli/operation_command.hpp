#pragma once

#include <functional>

#include "cli/daemon_options.hpp"
#include "replicator/service/failover/failover_client.hpp"

namespace ferry::cli {

// What the commands that start an operation share: show the plan, ask, start, follow, and say what is next.
struct operation_command {
    using starter =
        std::function<result<v1::Operation>(replicator::failover_client&, const v1::OperationOptions&)>;

    void add_to(CLI::App& options, bool has_timeout = true);
    void add_producers_stopped(CLI::App& options);
    // `start` sends the request with these options, and with the fields below as they are then.
    result<exit_status> run(const starter& start);

    template <class Request>
    [[nodiscard]] Request request(const v1::OperationOptions& options) const {
        Request made;
        made.set_flow(flow);
        *made.mutable_options() = options;
        if constexpr (requires { made.topics(); }) {
            made.mutable_topics()->Add(topics.begin(), topics.end());
        }
        if constexpr (requires { made.producers_stopped(); }) {
            made.set_producers_stopped(producers_stopped);
        }
        return made;
    }

    daemon_options daemon;
    confirmation consent;
    std::string flow;
    std::vector<std::string> topics;
    std::string request_id;
    std::string timeout = "60s";
    bool dry_run = false;
    bool no_wait = false;
    bool producers_stopped = false;

private:
    result<> agree(replicator::failover_client& client, const starter& start, v1::OperationOptions options);
};

// Shows an operation's steps as they are done, and then its outcome. It outlasts a restart of the daemon.
result<v1::Operation> follow_operation(replicator::failover_client& client, const std::string& id,
                                       bool as_json);

}  // namespace ferry::cli
