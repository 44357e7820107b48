#pragma once

#include "base/http/server.hpp"
#include "replicator/config/access_settings.hpp"

namespace ferry::replicator {

// TLS and callers for the pages. A stranger gets only the probes' verdicts, since a kubelet has no
// credentials. Fails with `invalid` if the certificate does not load.
result<std::unique_ptr<http::guard>> guard_pages(event_loop& loop, const access_settings& access);

}  // namespace ferry::replicator
