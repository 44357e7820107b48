#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "base/async/task_group.hpp"
#include "base/io/network.hpp"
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
    server_limits limits;
    memory_budget memory;
    server_metrics metrics;
};

// One client. Requests start in the order of their arrival, and replies leave in that order.
class connection {
public:
    connection(server_resources& shared, std::unique_ptr<stream> client);
    ~connection();

    // Until the connection has ended, and so have its handlers.
    task<> run();

private:
    struct exchange;

    task<> read_requests();
    task<result<std::unique_ptr<exchange>>> read_request();
    [[nodiscard]] result<> route(exchange& request) const;
    [[nodiscard]] bool may_start(const exchange& request) const;
    task<> handle(exchange& request);
    task<> write_replies();

    void enforce_timeouts();
    void drop(drop_cause cause, std::string_view reason);
    void end();

    server_resources& shared_;
    std::unique_ptr<stream> client_;
    address peer_;
    kafka::wire::frame_reader frames_;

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
