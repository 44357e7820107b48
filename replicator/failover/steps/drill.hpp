#pragma once

#include "replicator/failover/steps/steps.hpp"

namespace ferry::replicator {

// Under the journal's name, so that one prefixed ACL covers both.
std::string scratch_group_of(const flow_settings& flow, const std::string& group);

}  // namespace ferry::replicator
