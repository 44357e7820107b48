#include "kafka/records/batch_builder.hpp"

#include "base/invariant.hpp"

namespace ferry::kafka {

void batch_builder::begin(const batch_header& like) {
    header_ = like;
    header_.record_count = 0;
    records_.clear();
    next_offset_delta_ = 0;
    latest_timestamp_ = no_timestamp;
}

void batch_builder::append(std::int64_t timestamp, const record_content& content) {
    write_record(records_, place(timestamp), content);
}

void batch_builder::skip_to(std::int64_t offset) {
    const std::int64_t delta = wrapping_subtract(offset, header_.base_offset);
    INVARIANT(delta >= next_offset_delta_ && std::in_range<std::int32_t>(delta),
              "offsets in a batch rise, and stay within 31 bits of its base");
    next_offset_delta_ = delta;
}

shared_bytes batch_builder::finish() {
    if (header_.record_count == 0) {
        header_.codec = compression::none;
        header_.delete_horizon = false;
        header_.base_timestamp = no_timestamp;
    } else if (!header_.log_append_time) {
        header_.max_timestamp = latest_timestamp_;
    }
    header_.last_offset_delta =
        std::max(header_.last_offset_delta, static_cast<std::int32_t>(next_offset_delta_ - 1));

    const byte_view payload = codecs_.compress(header_.codec, records_.view());
    shared_bytes batch = shared_bytes::allocate(batch_header_bytes + payload.size());
    std::ranges::copy(payload, batch.writable().data() + batch_header_bytes);
    seal_batch(batch.writable(), header_);
    begin();
    return batch;
}

}  // namespace ferry::kafka
