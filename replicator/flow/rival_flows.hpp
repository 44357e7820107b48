#pragma once

#include <map>
#include <string>
#include <vector>

#include "replicator/origins/upstream.hpp"

namespace ferry::replicator {

// Takes out of `notes` each copy that is new to this flow, and that another running flow writes already.
// Gives those source topics with the reason. `beside` follows the journals on the target; a flow is running
// while its group has members. What ferry may not read, it cannot see.
task<std::map<std::string, std::string>> leave_to_rivals(std::vector<checkpoint::copies_note>& notes,
                                                         const std::string& own_journal,
                                                         kafka::cluster& target, upstream& beside);

}  // namespace ferry::replicator
