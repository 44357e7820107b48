#pragma once

#include <span>

#include "checkpoint/control_log.hpp"
#include "replicator/acls/acl_rules.hpp"

// Changing the target's ACLs. Each call makes one attempt, and is safe to repeat or abandon.
namespace ferry::replicator {

task<result<target_survey>> survey_target(kafka::cluster& target);

task<result<>> carry_out(acl_plan plan, kafka::cluster& target, checkpoint::control_log& log,
                         const std::string& flow_name);

// For a promotion that the journal has. It needs no source. Gives the number of entries that it added, which
// is 0 without `sync_acls`.
task<result<std::size_t>> grant_held_rights(kafka::cluster& target, const flow_settings& flow,
                                            std::vector<checkpoint::scoped_topic> promoted);

// Adds the right that is missing, or else just the cluster's name.
error explain_acl_failure(const error& why, const kafka::cluster& cluster, std::string_view right);

}  // namespace ferry::replicator
