#include "replicator/failover/verify/record_cursor.hpp"

namespace ferry::replicator {

task<result<const kept_record*>> record_cursor::peek() {
    while (records_.empty()) {
        if (next_batch_ < page_.batches.size()) {
            const kafka::batch_view& batch = page_.batches[next_batch_++];
            if (!wanted_ || wanted_(batch.producer.id)) {
                CO_TRY(editor_ != nullptr ? co_await editors_->prepare(*editor_, reader_, batch, next_, end_)
                                          : result<>{});
                CO_TRY(unpack(batch));
            }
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

result<bool> record_cursor::edit(kafka::record_view& record) {
    using enum topic_editor::fate;
    const result<topic_editor::fate> fate =
        editor_ != nullptr ? editor_->edit(record, which_.partition) : kept;
    if (fate == awaits_schema) {
        return fail(error_kind::unreachable, "a schema is not known yet");
    }
    unreadable_ += fate ? 0 : 1;
    return fate == kept;
}

result<> record_cursor::unpack(const kafka::batch_view& batch) {
    TRY(reader_.open(batch));
    for (kafka::record_view record; reader_.next(record);) {
        TRY_ASSIGN(const bool is_wanted,
                   record.offset >= next_ && record.offset < end_ ? edit(record) : false);
        if (is_wanted) {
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
