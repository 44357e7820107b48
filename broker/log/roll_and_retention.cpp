#include "broker/log/roll_and_retention.hpp"

namespace ferry::broker {

std::size_t batches_that_fit(const segment& active, std::span<const stored_batch> batches,
                             const log_config& config, std::int64_t now_ms) {
    const std::int64_t age_max =
        config.compact ? std::min(config.segment_ms, config.compaction_lag_max_ms) : config.segment_ms;
    std::uint64_t size = active.size();
    std::int64_t first_time_ms = active.first_time_ms();
    std::size_t count = 0;
    for (const stored_batch& batch : batches) {
        // Age is measured between records, so that copying old ones does not roll at every batch.
        const std::int64_t time_ms = batch.header.max_timestamp >= 0 ? batch.header.max_timestamp : now_ms;
        if (size == 0) {
            first_time_ms = time_ms;
        } else if (size + batch.header.size > config.segment_bytes || time_ms - first_time_ms > age_max ||
                   batch.header.last_offset() - active.base_offset() > segment::span_max) {
            break;
        }
        size += batch.header.size;
        ++count;
    }
    return count;
}

std::size_t expired_segments(const log_contents& log, const log_config& config, std::int64_t offset_end,
                             std::int64_t now_ms) {
    std::uint64_t bytes_left = log.size_bytes();
    auto each = log.segments.begin();
    for (; each != log.segments.end(); ++each) {
        const segment& oldest = **each;
        const std::int64_t end = log.end_of(each);
        bytes_left -= oldest.size();
        const bool too_old = config.retention_ms >= 0 && now_ms - oldest.last_time_ms() > config.retention_ms;
        const bool too_much =
            config.retention_bytes >= 0 && std::cmp_greater_equal(bytes_left, config.retention_bytes);
        const bool expired = end <= log.start_offset || (config.delete_old && (too_old || too_much));
        if (!expired || end > offset_end || end == oldest.base_offset()) {
            break;
        }
    }
    return each - log.segments.begin();
}

}  // namespace ferry::broker
