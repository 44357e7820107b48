#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "base/async/task_group.hpp"
#include "base/io/network.hpp"
#include "broker/security/node_security.hpp"
#include "broker/server/handler_registry.hpp"
#include "broker/server/limits.hpp"
#include "broker/server/memory_budget.hpp"
#include "broker/server/server_metrics.hpp"
#include "kafka/wire/frame_reader.hpp"

namespace ferry::broker {

// What the connections of one server share.
struct server_resources {
    event_loop& loop;
    const handler_registry& handlers;
    node_security& security;
    server_limits limits;
    memory_budget memory;
    server_metrics metrics;
};

// One client. Requests start in the order of their arrival, and replies leave in that order.
class connection {
public:
    connection(server_resources& shared, const listener_policy& policy, std::unique_ptr<stream> client);
    ~connection();

    // Until the connection has ended, and so have its handlers.
    task<> run();

private:
    struct exchange;

    task<> start_serving();
    task<result<>> accept_tls();
    task<> read_requests();
    task<result<std::unique_ptr<exchange>>> read_request();
    [[nodiscard]] result<> route(exchange& request) const;
    [[nodiscard]] bool may_start(const exchange& request) const;
    task<> wait_for_turn(const exchange& request);
    task<> handle(exchange& request);
    task<> write_replies();

    [[nodiscard]] caller sender_of(std::string_view client_id, std::string_view request) const;
    void turn_away(std::string reason);
    void enforce_timeouts();
    void drop(drop_cause cause, std::string_view reason);
    void end();

    server_resources& shared_;
    std::unique_ptr<stream> client_;
    address peer_;
    std::optional<kafka::wire::frame_reader> frames_;  // Once TLS is set up.
    session session_;
    client_meter meter_;

    std::deque<std::unique_ptr<exchange>> unanswered_;
    condition may_have_room_;
    condition reply_ready_;
    condition ended_;
    bool is_ended_ = false;
    bool next_is_waiting_ = false;

    instant last_active_;
    std::optional<instant> reading_since_;
    std::optional<instant> writing_since_;

    task_group lasting_handlers_;
    task_group cancellable_;
};

}  // namespace ferry::broker
