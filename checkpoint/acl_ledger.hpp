#pragma once

#include <map>
#include <set>
#include <string>

#include "kafka/wire/acl.hpp"

namespace ferry::checkpoint {

// Each entry with the ids of the clusters that it has passed through, so that no flow takes it back to one.
using traced_acls = std::map<kafka::acl, std::set<std::string>>;

struct acl_note {
    traced_acls added;
    std::set<kafka::acl> disowned;
    traced_acls held;
    std::set<kafka::acl> dropped;
};

// What ACL sync has to remember.
struct acl_ledger {
    // The target's entries that ferry made, and may therefore remove. Each is noted before it is made.
    traced_acls added;
    // The source's entries for the flow's topics and groups, under the source's names. A promotion grants
    // from these, since the source may be gone by then.
    traced_acls held;

    void apply(const acl_note& note) {
        update(added, note.added, note.disowned);
        update(held, note.held, note.dropped);
    }

private:
    static void update(traced_acls& entries, const traced_acls& fresh, const std::set<kafka::acl>& gone) {
        for (const auto& [entry, path] : fresh) {
            entries[entry] = path;
        }
        for (const kafka::acl& entry : gone) {
            entries.erase(entry);
        }
    }
};

}  // namespace ferry::checkpoint
