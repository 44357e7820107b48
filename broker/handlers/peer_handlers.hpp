#pragma once

#include "broker/cluster/peer_post.hpp"
#include "broker/server/handler_registry.hpp"

namespace ferry::broker {

// Envelope, and the Metadata request with which a connection begins.
void serve_peers(handler_registry& handlers, peer_post& post);

}  // namespace ferry::broker
