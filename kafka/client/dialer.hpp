#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/io/environment.hpp"
#include "kafka/client/connection.hpp"
#include "kafka/client/settings.hpp"

namespace ferry::kafka {

// A connection that is ready for any request.
struct session {
    std::shared_ptr<connection> link;
    std::optional<std::string> cluster_id;  // Of the broker at the other end.
    // A broker cuts a connection whose credentials have lapsed (KIP-368). Ferry opens a new one ahead of
    // that, and lets the old one finish its requests.
    instant renew_at = instant::max();
};

// Connects, secures, negotiates and authenticates, within the connect time-out. Names are resolved and
// certificate files are read afresh each time.
task<result<session>> dial(environment& env, const cluster_settings& settings, address to);

}  // namespace ferry::kafka
