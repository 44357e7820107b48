#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/async/event_loop.hpp"
#include "base/async/task.hpp"
#include "base/error.hpp"
#include "base/io/network.hpp"
#include "kafka/security/settings.hpp"

struct ssl_ctx_st;

namespace ferry::kafka {

enum class client_certificates : std::uint8_t { none, optional, required };

struct tls_server_settings {
    tls_settings files;  // The server's identity, and the CAs whose certificates it takes from clients.
    client_certificates clients = client_certificates::none;
};

struct accepted_tls {
    std::unique_ptr<stream> secured;
    std::optional<std::string> subject;  // Of the client's certificate, as in RFC 2253: "CN=ferry,O=example".
};

// The certificates and rules for the TLS connections of one listener. It belongs to one event loop.
class tls_server {
public:
    static constexpr duration reload_interval = 1s;

    // Reads the files now. Fails with `invalid`, naming the file.
    static result<std::shared_ptr<tls_server>> create(tls_server_settings settings);

    // Shakes hands over `plain`. A client that just went away is `unreachable`. The caller sets the deadline.
    [[nodiscard]] task<result<accepted_tls>> accept(std::unique_ptr<stream> plain) const;

    // Takes up changed files, until it is cancelled. Open connections go on as they are. Files that do not
    // load, such as a new certificate whose key is still to come, leave the old ones in use.
    task<> keep_fresh(event_loop& loop);

private:
    tls_server(tls_server_settings settings, std::string fingerprint, std::shared_ptr<ssl_ctx_st> context)
        : settings_{std::move(settings)},
          fingerprint_{std::move(fingerprint)},
          context_{std::move(context)} {}

    tls_server_settings settings_;
    std::string fingerprint_;  // Of the files that were last tried.
    std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace ferry::kafka
