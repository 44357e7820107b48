#pragma once

#include <openssl/types.h>

#include "base/error.hpp"

namespace ferry::kafka {

// Why a call on a server's session failed, and what to do about it. A client that merely went away is
// `unreachable`. It empties this thread's queue of OpenSSL errors.
error take_tls_server_failure(const SSL& session);

}  // namespace ferry::kafka
