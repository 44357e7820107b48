#pragma once

#include "kafka/client/log_access.hpp"
#include "tests/simulation/checker/history.hpp"
#include "tests/simulation/scenario/plan.hpp"
#include "tests/simulation/world/dice.hpp"

// From records to events and back. A record's name is its key, or its value if it has none or shares it.
namespace ferry::simulation {

// A batch with a record of random shape for each event's `record`. Sets their `content`, and `key` where
// compaction may remove them.
shared_bytes make_batch(history& sends, const kafka::producer_stamp& producer, wall_time now,
                        const plan& chosen, dice& chance);

struct records_read {
    history records;  // With `record`, `content` and `offset`.
    std::int64_t next_offset = 0;
};

// One read_committed fetch.
task<result<records_read>> read_records(kafka::cluster& kafka, kafka::topic_partition which,
                                        std::int64_t from);

}  // namespace ferry::simulation
