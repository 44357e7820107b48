#include "broker/log/roll_and_retention.hpp"
#include "broker/log/segment_log.hpp"
#include "kafka/records/record_reader.hpp"

namespace ferry::broker {
namespace {

result<std::optional<timed_offset>> first_record_at(file_range slice, std::int64_t timestamp,
                                                    std::int64_t start_offset, kafka::record_reader& reader) {
    for (batch_scanner batches{std::move(slice)}; batches.has_next();) {
        TRY_ASSIGN(const kafka::batch_view batch, batches.next());
        if (batch.max_timestamp < timestamp || batch.last_offset() < start_offset) {
            continue;
        }
        TRY(reader.open(batch));
        for (kafka::record_view record; reader.next(record);) {
            if (record.timestamp >= timestamp && record.offset >= start_offset) {
                return timed_offset{record.timestamp, record.offset, batch.leader_epoch};
            }
        }
        TRY(reader.outcome());
    }
    return std::nullopt;
}

}  // namespace

result<> segment_log::check_usable() const {
    const std::shared_lock reading{reading_};
    return broken_ ? fail(*broken_) : result<>{};
}

log_summary segment_log::summary() const {
    const std::shared_lock reading{reading_};
    return {contents_.start_offset, contents_.end_offset, contents_.producers, contents_.epochs};
}

bool segment_log::has_expired(const log_config& config, std::int64_t offset_end, std::int64_t now_ms) const {
    const std::shared_lock reading{reading_};
    return !broken_ && expired_segments(contents_, config, offset_end, now_ms) > 0;
}

result<read_result> segment_log::read(const read_request& request) const {
    const std::shared_lock reading{reading_};
    if (broken_) {
        return fail(*broken_);
    }
    if (request.offset < contents_.start_offset) {
        return fail(error_kind::refused, "offset {} is before the log's start", request.offset);
    }

    read_result found{.next_offset = request.offset};
    // Compaction may have left nothing in the rest of a segment.
    for (auto each = contents_.segment_at(request.offset); each != contents_.segments.end(); ++each) {
        const segment& current = **each;
        TRY_ASSIGN(const auto first, current.find(request.offset));
        if (!first) {
            continue;
        }
        if (first->header.base_offset >= request.offset_end ||
            (first->header.size > request.bytes_max && !request.at_least_one_batch)) {
            break;
        }
        TRY_ASSIGN(const located_batch last,
                   current.last_within(*first, first->position + request.bytes_max, request.offset_end));
        TRY_ASSIGN(found.batches, current.slice(first->position, last.position + last.header.size));
        found.next_offset = last.header.next_offset();
        if (request.list_aborted) {
            found.aborted = contents_.aborted_between(request.offset, found.next_offset);
        }
        break;
    }
    return found;
}

result<std::optional<timed_offset>> segment_log::find_by_time(std::optional<std::int64_t> timestamp,
                                                              std::size_t decompressed_bytes_max) const {
    kafka::codec_set codecs{decompressed_bytes_max};
    kafka::record_reader reader{codecs};
    const std::shared_lock reading{reading_};
    if (broken_) {
        return fail(*broken_);
    }
    if (!timestamp) {
        timestamp = 0;
        for (const auto& each : contents_.segments) {
            timestamp = std::max(*timestamp, each->max_timestamp());
        }
    }
    for (const auto& each : contents_.segments) {
        if (each->max_timestamp() < *timestamp) {
            continue;
        }
        TRY_ASSIGN(file_range slice, each->slice_from_time(*timestamp));
        // The index is no help with records that DeleteRecords hides.
        TRY_ASSIGN(const auto start, each->find(contents_.start_offset));
        if (!start) {
            continue;
        }
        if (start->position > slice.position) {
            TRY_ASSIGN(slice, each->slice(start->position, each->size()));
        }
        TRY_ASSIGN(const auto found, first_record_at(slice, *timestamp, contents_.start_offset, reader));
        if (found) {
            return found;
        }
    }
    return std::nullopt;
}

}  // namespace ferry::broker
