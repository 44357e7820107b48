#pragma once

#include "base/http/server.hpp"
#include "base/io/environment.hpp"
#include "broker/registry/settings.hpp"

namespace ferry::broker::registry {

// Serves the schema registry until it is destroyed. Each request first reads the topic to its end, so every
// node of a cluster gives the same answers.
result<std::unique_ptr<http::server>> serve(environment& env, std::unique_ptr<listener> entrance,
                                            const settings& chosen);

}  // namespace ferry::broker::registry
