#pragma once

#include <memory>

#include "replicator/service/call_bridge.hpp"

namespace grpc {
class Service;
}

namespace ferry::replicator {

// Each stream holds one of the control threads. The rest are kept for the call that fails over.
inline constexpr int control_streams_max = control_threads_max / 2;
// A caller that is this many messages behind is cut off.
inline constexpr std::size_t unsent_messages_max = 1000;

std::unique_ptr<grpc::Service> make_failover_service(call_bridge& bridge);

}  // namespace ferry::replicator
