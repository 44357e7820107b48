#pragma once

#include <string>
#include <vector>

#include "checkpoint/control_state.hpp"
#include "replicator/config/settings.hpp"

// Who may share a flow's lanes. A coordinator admits a member only if it has a protocol in common with all
// the others, and picks the one that they prefer. So the protocols' names are digests of the settings.
namespace ferry::replicator {

// The first is for instances that agree on everything that decides what is copied where. A second lets in
// those that differ only in the topics they select, as during a rolling update. It is not offered by an
// instance that selects none of the journal's topics, which is more likely another deployment under the same
// name.
std::vector<std::string> group_protocols_for(const flow_settings& flow,
                                             const checkpoint::control_state& journal);

}  // namespace ferry::replicator
