#pragma once

#include <cstdint>
#include <string>

#include "base/io/address.hpp"
#include "broker/security/access/caller.hpp"
#include "broker/security/quotas/client_meter.hpp"
#include "broker/security/session.hpp"

namespace ferry::broker {

// What a handler knows about its request, and can ask of the connection. It lasts until the handler ends.
class request_context {
public:
    virtual ~request_context() = default;

    [[nodiscard]] virtual std::int16_t version() const = 0;
    [[nodiscard]] virtual const std::string& client_id() const = 0;
    [[nodiscard]] virtual const address& peer() const = 0;
    [[nodiscard]] virtual std::size_t request_bytes() const = 0;

    // Every handler asks this for the rights that it needs, before it does or tells anything.
    [[nodiscard]] virtual caller sender() const = 0;
    virtual session& login() = 0;
    virtual client_meter& meter() = 0;

    [[nodiscard]] const std::string& listener_name() { return login().policy().name; }

    // What is left of the server's memory budget. A handler that chooses the size of its reply stays within
    // it where it can.
    [[nodiscard]] virtual std::size_t reply_room() const = 0;

    // Counts that many more bytes against the budget, until the handler ends.
    virtual void hold_memory(std::size_t bytes) = 0;

    // A connection handles one request at a time. After this call the next may start, if it is for the same
    // API; replies still go out in order. Produce calls it once its batches have their places in the logs.
    virtual void let_next_request_start() = 0;

    // The handler's response is not sent: acks=0.
    virtual void omit_reply() = 0;

    // Closes the connection in place of the reply. The reason is logged.
    virtual void close_connection(std::string reason) = 0;
};

}  // namespace ferry::broker
