#pragma once

#include "base/async/task.hpp"
#include "broker/log/refusal.hpp"
#include "broker/metadata/topic_partition.hpp"

namespace ferry::broker {

struct transactional_write {
    std::string transactional_id;
    std::int64_t producer_id = -1;
    std::int16_t producer_epoch = -1;
    topic_partition partition;
    bool add_partition = false;  // From Produce 12 on, the client leaves that to the broker.
};

// Produce asks here before a transaction's first batch in a partition (KIP-890). A late batch would otherwise
// open a transaction that no coordinator ever ends.
class transaction_gate {
public:
    virtual ~transaction_gate() = default;

    // Gives the code that AddPartitionsToTxn would, which Produce then translates for its client.
    virtual task<error_code> admit(transactional_write write) = 0;
};

}  // namespace ferry::broker
