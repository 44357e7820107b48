#pragma once

#include <memory>
#include <string>

#include "base/async/task.hpp"
#include "base/error.hpp"
#include "base/io/network.hpp"
#include "kafka/security/settings.hpp"

struct ssl_ctx_st;

namespace ferry::kafka {

// The certificates and rules for TLS connections to one cluster. Any number of threads may share it.
class tls_client {
public:
    // Reads the files now. Fails with `invalid`, naming the file.
    static result<std::shared_ptr<tls_client>> create(const tls_settings& settings);

    // Shakes hands over `plain`, expecting a certificate for `host`, a name or an IP address. Trouble with
    // either side's certificate is `denied`. The caller sets the deadline.
    [[nodiscard]] task<result<std::unique_ptr<stream>>> secure(std::unique_ptr<stream> plain,
                                                               std::string host) const;

private:
    tls_client(std::shared_ptr<ssl_ctx_st> context, bool verify_hostname)
        : context_{std::move(context)}, verify_hostname_{verify_hostname} {}

    std::shared_ptr<ssl_ctx_st> context_;
    bool verify_hostname_;
};

}  // namespace ferry::kafka
