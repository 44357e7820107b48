#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kafka/client/leader_queries.hpp"
#include "kafka/records/committed_filter.hpp"
#include "kafka/wire/fetch.hpp"

// Reading and writing one partition, a request at a time. Neither retries.
namespace ferry::kafka {

// Later versions of Fetch name topics by their ids.
inline constexpr std::int16_t last_fetch_version_by_name = 12;

committed_filter filter_for(const wire::fetch::response_partition& reply);

struct log_page {
    shared_bytes bytes;
    std::vector<batch_view> batches;  // Without markers and aborted ones. The first may start early.
    std::int64_t next_offset = 0;
    std::int64_t last_stable_offset = 0;
    std::vector<aborted_start> aborted;  // The transactions that reach into the page.
};

struct page_options {
    isolation level = isolation::read_committed;
    std::int32_t bytes = mib;  // A broker sends the first batch whatever its size.
};

task<result<log_page>> read_page(cluster& kafka, topic_partition which, std::int64_t offset,
                                 page_options options = {});

// Gives the batch's offset, once every replica in sync has it.
task<result<std::int64_t>> append_batch(cluster& kafka, topic_partition which, shared_bytes batch,
                                        std::optional<std::string> transactional_id = std::nullopt);

}  // namespace ferry::kafka
