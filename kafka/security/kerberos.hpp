#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "kafka/security/sasl.hpp"

namespace ferry::kafka {

// One Kerberos principal, through MIT's GSSAPI library. With a keytab, its tickets stay in this process's
// memory, and the library gets new ones when half their life is over. Its calls block, for the KDC.
class kerberos_client {
public:
    // `serial` tells this client's ticket cache from the others in the process.
    kerberos_client(kerberos_settings settings, std::uint64_t serial);
    kerberos_client(const kerberos_client&) = delete;
    kerberos_client& operator=(const kerberos_client&) = delete;
    ~kerberos_client();

    // Makes sure of the principal's own ticket.
    result<> log_in();
    // RFC 4752, without a security layer, for the service on `host`.
    result<std::shared_ptr<sasl_exchange>> begin(const std::string& host);
    // Drops the tickets, which may be for a key that the broker no longer has.
    void forget_tickets();

private:
    kerberos_settings settings_;
    std::string cache_name_;
    std::mutex busy_;  // A call that was given up on may still be waiting for the KDC.
};

}  // namespace ferry::kafka
