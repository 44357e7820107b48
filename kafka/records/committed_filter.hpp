#pragma once

#include <cstdint>
#include <unordered_set>
#include <vector>

#include "kafka/records/batch_view.hpp"

namespace ferry::kafka {

// An entry in a fetch reply's list of aborted transactions.
struct aborted_start {
    std::int64_t producer_id = -1;
    std::int64_t first_offset = 0;
};

enum class batch_role : std::uint8_t { data, aborted, marker };

// A broker sends aborted records to read_committed readers too, with a list by which to drop them. This
// applies that list to the batches of one partition in one reply.
class committed_filter {
public:
    explicit committed_filter(std::vector<aborted_start> aborted = {});

    // Call it for every batch, in order. It checks the CRC of those that are not data, so that nothing is
    // dropped on the word of a damaged header.
    result<batch_role> classify(const batch_view& batch);

private:
    std::vector<aborted_start> ahead_;  // The nearest is last.
    std::unordered_set<std::int64_t> aborting_producers_;
};

}  // namespace ferry::kafka
