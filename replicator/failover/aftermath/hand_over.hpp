#pragma once

#include "replicator/failover/failover_context.hpp"

namespace ferry::replicator {

// Makes the reverse flow carry these promoted topics and their groups, by a note in its journal. It needs a
// recent look at the source, and is safe to repeat. Gives what the report should say.
task<result<std::vector<finding>>> hand_over(failover_context& context, shared_operation by,
                                             scoped_topics topics);

// Lets a flow overwrite the offsets that the applications have left on its target, which would otherwise mark
// their groups as moved. `source_names` gives the flow's name for each topic there.
task<result<>> adopt_groups(kafka::cluster& target, const flow_settings& selecting, std::string journal_topic,
                            std::map<std::string, std::string> source_names);

}  // namespace ferry::replicator
