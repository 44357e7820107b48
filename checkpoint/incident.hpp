#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.hpp"

namespace ferry::checkpoint {

// Why a partition's copy is not the plain continuation of what came before. The names are metric labels
// and JSON values, and the numbers are stored in the journal.
enum class cause : std::uint8_t {
    retention = 1,               // The source dropped records before they were copied.
    source_recreated = 2,        // The source topic has a new topic id.
    source_cluster_changed = 3,  // Another cluster answers at the source's address.
    source_truncated = 4,        // An unclean election cut records that were already copied.
    source_deleted = 5,
    target_recreated = 6,
    target_truncated = 7,
    target_not_empty = 8,  // The target holds records that this flow's journal knows nothing of.
    record_refused = 9,    // The target will not take a record.
    source_corrupt = 10,   // A batch fails its CRC, or cannot be decoded.
    source_denied = 11,    // The source will not let ferry read.
    target_denied = 12,
    target_offline = 13,  // The target partition has no leader, or too few replicas in sync.
    target_topic = 14,    // The target topic is missing, or its settings would alter the records.
    source_offline = 15,
    takeover_pending = 16,    // MirrorMaker 2 may still be writing.
    takeover_uncertain = 17,  // The copy does not show just where MirrorMaker 2 stopped.
    too_large = 18,           // A batch does not fit in the flow's memory.
    unreadable = 19,          // A transform cannot read a record.
    schema_clash = 20,        // The target's registry has another schema under an id.
    schema_missing = 21,      // A schema cannot be looked up, or put on the target.
};

std::string_view name_of(cause why);

// Something that happened to a partition's history. It is kept in the journal.
struct incident {
    cause why{};
    std::string topic;  // The source's name.
    std::int32_t partition = 0;
    wall_time noticed;
    // The offsets concerned, end excluded. Target offsets for `target_not_empty`, else the source's.
    std::int64_t first_offset = 0;
    std::int64_t end_offset = 0;
    std::int64_t lost_records = 0;
    std::string explanation;  // What was found, what ferry did, and the next step.

    friend bool operator==(const incident&, const incident&) = default;
};

}  // namespace ferry::checkpoint
