#pragma once

#include <memory>

#include "kafka/client/connection.hpp"
#include "kafka/security/login.hpp"

namespace ferry::kafka {

// SASL on a new connection. If the broker limits the session, the connection authenticates again ahead of
// each expiry (KIP-368), and its users see only a short pause.
task<result<>> authenticate(event_loop& loop, connection& link, std::shared_ptr<login> account,
                            address broker);

}  // namespace ferry::kafka
