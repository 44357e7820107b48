#pragma once

#include "checkpoint/journal_reader.hpp"

namespace ferry::checkpoint {

// Deletes the start of the journal, up to the last snapshot before which the target keeps no copied record.
// `present` is the lane's state, and `limit` the snapshot that start-up needs.
task<result<>> trim_journal(journal_reader& journal, lane_state present, std::int64_t limit);

}  // namespace ferry::checkpoint
