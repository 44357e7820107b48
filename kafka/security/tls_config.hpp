#pragma once

#include "base/config/node.hpp"
#include "kafka/security/settings.hpp"

namespace ferry::kafka {

// The keys that every `tls` map has: ca, ca_password, certificate, key, key_password, keystore and
// keystore_password.
tls_settings read_tls_files(const config::node& at);

}  // namespace ferry::kafka
