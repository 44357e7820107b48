#include "replicator/failover/verify/record_cursor.hpp"

namespace ferry::replicator {

task<result<const kept_record*>> record_cursor::peek() {
    while (records_.empty()) {
        if (next_batch_ < page_.batches.size()) {
            CO_TRY(unpack(page_.batches[next_batch_++]));
            continue;
        }
        next_ = std::max(next_, page_.next_offset);
        if (next_ >= end_) {
            co_return nullptr;
        }
        auto page = co_await kafka::read_page(cluster_, which_, next_, {.bytes = page_bytes_});
        if (!page) {
            co_return fail(page.error().within(fmt::format("{} on {}", which_.text(), cluster_.alias())));
        }
        page_ = *std::move(page);
        next_batch_ = 0;
        bytes_read_ += static_cast<std::int64_t>(page_.bytes.size());
        if (page_.next_offset == next_) {
            co_return nullptr;  // The rest is behind an open transaction, or not written yet.
        }
    }
    co_return &records_.front();
}

result<> record_cursor::unpack(const kafka::batch_view& batch) {
    if (wanted_ && !wanted_(batch.producer.id)) {
        return {};
    }
    TRY(reader_.open(batch));
    for (kafka::record_view record; reader_.next(record);) {
        if (record.offset >= next_ && record.offset < end_) {
            records_.push_back({
                .offset = record.offset,
                .timestamp = record.timestamp,
                .producer_id = batch.producer.id,
                .key = record.key ? std::optional{std::string{as_text(*record.key)}} : std::nullopt,
                .is_tombstone = !record.value,
                .body = std::string{as_text(record.body)},
            });
        }
    }
    return reader_.outcome();
}

}  // namespace ferry::replicator
