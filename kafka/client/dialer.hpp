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
};

class login;

// Opens the connections to one cluster. The settings must outlive it.
class dialer {
public:
    dialer(environment& env, const cluster_settings& settings);

    // Connects, secures, negotiates and authenticates, within the connect time-out. Names are resolved, and
    // certificates and secret files are read, afresh each time.
    task<result<session>> dial(address to);

private:
    task<result<std::unique_ptr<stream>>> open_socket(const address& to);
    task<result<session>> shake_hands(const address& to);
    [[nodiscard]] error with_hint(error failure, bool applies, std::string_view hint) const;

    environment& env_;
    const cluster_settings& settings_;
    std::shared_ptr<login> login_;  // Null without SASL.
    bool has_answered_ = false;
};

}  // namespace ferry::kafka
