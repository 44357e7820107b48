#pragma once

#include <cstddef>

#include "base/bytes.hpp"
#include "base/time.hpp"

namespace ferry::broker {

struct server_limits {
    // A larger request closes its connection before anything is allocated. Kafka's socket.request.max.bytes.
    std::size_t request_bytes_max = 100 * mib;
    // Further connections are closed as they arrive. Kafka's max.connections.
    std::size_t connections_max = 4096;
    // Requests and replies in memory, over all connections. When it is used up, large requests stay unread
    // and fetches get one batch each.
    std::size_t buffered_bytes_max = 256 * mib;
    // Kafka's connections.max.idle.ms.
    duration idle_timeout = 10min;
    // A peer that takes longer to send a request that it has begun, or to take a reply, is cut off: it holds
    // memory that others wait for.
    duration transfer_timeout = 60s;
    // Until a peer has authenticated: its largest request, and its time for TLS and SASL together.
    std::size_t unauthenticated_bytes_max = 64 * kib;
    duration authentication_timeout = 10s;
};

// Of one connection. When that many are unanswered, the next stays unread.
inline constexpr std::size_t requests_in_flight_max = 32;

// These are read even when the memory budget is used up, so that heartbeats get through under load.
inline constexpr std::size_t small_request_bytes_max = 16 * kib;

}  // namespace ferry::broker
