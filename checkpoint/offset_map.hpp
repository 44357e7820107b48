#pragma once

#include "checkpoint/journal_reader.hpp"

// The offset map stays in the journal, and is read back on demand. Its snapshots serve as the index.
namespace ferry::checkpoint {

// The source offset of the first record that was copied to `at` or later, in the record's present history.
// It is the record's position if there is none. `journal_end` lies after the record's last entry.
task<result<source_offset>> first_source_offset_from(journal_reader& journal, std::int64_t journal_end,
                                                     partition_record record, target_offset at);

// Deletes the start of the journal, up to the last snapshot before which the target keeps no copied record.
// `present` is the lane's state, and `limit` the snapshot that start-up needs.
task<result<>> trim_journal(journal_reader& journal, lane_state present, std::int64_t limit);

}  // namespace ferry::checkpoint
