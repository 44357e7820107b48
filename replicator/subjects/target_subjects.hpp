#pragma once

#include "schemas/registry_client.hpp"

namespace ferry::replicator {

struct placement {
    std::string subject;
    // Applications on the target may register schemas in it too, so it is left as writable as it was.
    bool is_shared = true;
    bool may_write = true;
};

struct placed_schema {
    std::int32_t id = 0;
    std::int32_t version = 0;  // 0 if it is not there, and may not be written.
    bool is_new = false;
};

// These put one schema into a subject of the target's registry, unless it is there. Its references must be
// the target's. Both are safe to repeat, and to run on several instances at once.

// Under the source's id, and its version if that is free. Another schema with that id fails with `in_use`.
task<result<placed_schema>> import_schema(schemas::registry_client& target, placement where,
                                          schemas::registered_schema entry,
                                          std::vector<schemas::dependency> dependencies);
// Under an id that the target chooses.
task<result<placed_schema>> register_anew(schemas::registry_client& target, placement where,
                                          schemas::definition content);

// Ends the mode IMPORT, if the subject is in it.
task<result<>> make_writable(schemas::registry_client& target, std::string subject);

}  // namespace ferry::replicator
