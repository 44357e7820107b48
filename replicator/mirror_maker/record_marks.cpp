#include "replicator/mirror_maker/record_marks.hpp"

#include <algorithm>

#include "kafka/records/record_reader.hpp"

namespace ferry::replicator {

void allow_for_transforms(marked_log& original, marked_log& copy, schema_desk& editors) {
    if (editors.rules().alters(original.name.topic)) {
        original.editors = &editors;
        original.editor = copy.editor = editors.editor_for(original.name.topic);
    }
}

task<result<std::vector<record_mark>>> mark_reader::next_page() {
    CO_TRY_ASSIGN(const kafka::log_page page,
                  co_await kafka::read_page(log_.cluster, log_.name, next_, {level_, page_bytes_}));
    if (page.next_offset <= next_) {
        co_return fail(error_kind::in_use, "{} on {} cannot be read past offset {} yet", log_.name.text(),
                       log_.cluster.alias(), next_);
    }
    std::vector<record_mark> marks;
    kafka::record_reader reader{codecs_};
    for (const kafka::batch_view& batch : page.batches) {
        has_met_transactions_ |= batch.producer.transactional;
        const bool is_restamped = log_.is_copy && batch.log_append_time;
        const bool is_edited = log_.editor != nullptr && !log_.is_copy;
        CO_TRY(is_edited ? co_await log_.editors->prepare(*log_.editor, reader, batch, next_, end_)
                         : result<>{});
        CO_TRY(reader.open(batch));
        for (kafka::record_view record; reader.next(record);) {
            if (record.offset >= next_ && record.offset < end_ &&
                (!is_edited || log_.editor->edit(record, log_.name.partition) == topic_editor::fate::kept)) {
                const byte_view compared =
                    log_.editor != nullptr ? record.key.value_or(byte_view{}) : record.body;
                marks.push_back({record.offset, record.timestamp, record.timestamp >= 0 && !is_restamped,
                                 std::hash<std::string_view>{}(as_text(compared))});
            }
        }
        CO_TRY(reader.outcome());
    }
    next_ = page.next_offset;
    page_bytes_ = std::min<std::int32_t>(page_bytes_ * 4, mib);
    co_return marks;
}

task<result<std::optional<record_mark>>> first_mark(marked_log log, std::int64_t from, std::int64_t end) {
    for (mark_reader reader{log, from, end, kafka::isolation::read_committed}; reader.has_more();) {
        CO_TRY_ASSIGN(const auto marks, co_await reader.next_page());
        if (!marks.empty()) {
            co_return marks.front();
        }
    }
    co_return std::nullopt;
}

task<result<std::optional<std::int64_t>>> find_like(marked_log log, record_mark wanted, std::int64_t end) {
    constexpr int pages_max = 10;
    CO_TRY_ASSIGN(const std::int64_t from,
                  co_await log.offset_at(wanted.has_own_time ? wanted.timestamp : kafka::earliest_offset));
    mark_reader reader{log, from < 0 ? end : from, end, kafka::isolation::read_uncommitted};
    for (int pages = 0; pages < pages_max && reader.has_more(); ++pages) {
        CO_TRY_ASSIGN(const auto marks, co_await reader.next_page());
        const auto found =
            std::ranges::find_if(marks, [&](const record_mark& each) { return each.is_like(wanted); });
        if (found != marks.end()) {
            co_return found->offset;
        }
    }
    co_return std::nullopt;
}

task<result<std::int64_t>> safe_counterpart(inherited_part here, std::int64_t offset, inherited_part there) {
    CO_TRY(co_await here.log.cluster.refresh({here.log.name.topic}));
    CO_TRY(co_await there.log.cluster.refresh({there.log.name.topic}));
    CO_TRY_ASSIGN(const std::int64_t start, co_await here.log.offset_at(kafka::earliest_offset));
    // The other side may still have what this one has dropped, and the reader has not read.
    if (offset >= start) {
        CO_TRY_ASSIGN(const auto unread, co_await first_mark(here.log, offset, here.end));
        if (!unread) {
            co_return there.end;
        }
        CO_TRY_ASSIGN(const auto found, co_await find_like(there.log, *unread, there.end));
        if (found) {
            co_return *found;
        }
    }
    co_return co_await there.log.offset_at(kafka::earliest_offset);
}

}  // namespace ferry::replicator
