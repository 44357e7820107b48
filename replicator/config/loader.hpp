#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/config/document.hpp"
#include "replicator/config/settings.hpp"

namespace ferry::replicator {

// The whole file is checked. With `into`, only the flows with that target are kept, and the secrets of
// clusters that they do not use need not be there. Fails with `invalid`, and one mistake a line.
result<replicator_settings> read_settings(config::document& file,
                                          const std::optional<std::string>& into = {});

// For a rehearsal on local brokers: the clusters get only their aliases. `clusters` may be left out, and the
// secrets that it names need not be there.
result<replicator_settings> read_flows_only(config::document& file);

// One flow with default settings, as the command line gives it.
struct short_form {
    std::string from;  // ALIAS=HOST:PORT[,HOST:PORT...]
    std::string to;
    std::vector<std::string> topics;  // Empty: the default.
};

result<replicator_settings> settings_from(const short_form& flags);

}  // namespace ferry::replicator
