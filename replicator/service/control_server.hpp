#pragma once

#include <memory>

#include "base/io/address.hpp"
#include "replicator/config/access_settings.hpp"
#include "replicator/service/flow_set.hpp"

namespace ferry::replicator {

// Each call in progress holds a thread. Further ones get RESOURCE_EXHAUSTED.
inline constexpr int control_threads_max = 32;
inline constexpr int control_request_bytes_max = 64 * 1024;
// For a client that sets no earlier deadline.
inline constexpr duration control_call_time_max = 60s;

// The gRPC service of proto/ferry/v1, with reflection and health. gRPC has threads and sockets of its own;
// the flows are touched only on `loop`. Destroy it on that loop's thread, before the flows.
class control_server {
public:
    static result<std::unique_ptr<control_server>> start(event_loop& loop, flow_set& flows, const address& on,
                                                         const access_settings& access = {});
    virtual ~control_server() = default;

    // With the real port, if port 0 was asked for.
    [[nodiscard]] virtual address local() const = 0;
};

}  // namespace ferry::replicator
