#pragma once

#include "broker/log/log_config.hpp"
#include "broker/log/log_contents.hpp"
#include "broker/log/stored_batch.hpp"

// When a segment ends, and when it is deleted.
namespace ferry::broker {

// How many of the batches the segment takes. An empty one takes at least one.
std::size_t batches_that_fit(const segment& active, std::span<const stored_batch> batches,
                             const log_config& config, std::int64_t now_ms);

// How many of the first segments can go. That may be all of them.
std::size_t expired_segments(const log_contents& log, const log_config& config, std::int64_t offset_end,
                             std::int64_t now_ms);

}  // namespace ferry::broker
