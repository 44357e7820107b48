#include "kafka/records/reencoder.hpp"

#include "base/invariant.hpp"
#include "base/planted_bugs.hpp"

namespace ferry::kafka {
namespace {

// However much the target allows: larger batches compress no better, and fall out of the CPU's cache.
constexpr std::size_t reencoded_bytes_max = 4 * mib;
// librdkafka leaves a batch uncompressed if that saves nothing. Such small ones join their neighbours.
constexpr std::size_t incompressible_bytes_max = 512;

}  // namespace

bool can_pass_through(const batch_header& batch, std::int64_t first_offset, const batch_limits& limits) {
    return batch.magic == current_magic && !batch.control && !batch.log_append_time && batch.dense() &&
           batch.base_offset >= first_offset && (batch.size <= limits.bytes_max || batch.record_count == 1) &&
           batch.record_count <= limits.records_max && limits.codec.value_or(batch.codec) == batch.codec;
}

void reencoder::begin(const batch_limits& limits) {
    limits_ = limits;
    open_ = {};
    closed_.clear();
    use_codec(codec_);
}

result<> reencoder::add(const batch_view& batch, std::int64_t first_offset) {
    TRY(batch.check_crc());
    return add_checked(batch, first_offset);
}

result<> reencoder::add_checked(const batch_view& batch, std::int64_t first_offset, record_editor* editor) {
    INVARIANT(!batch.control, "control batches are not copied");
    if (batch.record_count == 0 || batch.last_offset() < first_offset) {
        return {};
    }
    TRY(reader_.open(batch));
    const bool may_join =
        batch.codec == compression::none && batch.size <= incompressible_bytes_max && open_.record_count > 0;
    if (const compression wanted = limits_.codec.value_or(batch.codec); wanted != codec_ && !may_join) {
        close_batch();
        use_codec(wanted);
    }

    // Kafka stores an uncompressed batch without looking at its records' offsets. Numbering them by place
    // gives a dense batch the same offsets whether it is re-encoded or passed through.
    const bool number_by_place = batch.magic == current_magic && batch.dense();
    std::int64_t next_offset = batch.magic == current_magic ? batch.base_offset : 0;
    for (record_view record; reader_.next(record); next_offset = record.offset + 1) {
        if (number_by_place) {
            record.offset = next_offset;
        } else if (record.offset < next_offset || record.offset > batch.last_offset()) {
            return fail(error_kind::malformed,
                        "the batch at offset {} has a record out of order, at offset {}", batch.base_offset,
                        record.offset);
        }
        if (record.offset < first_offset) {
            continue;
        }
        if (editor != nullptr) {
            TRY_ASSIGN(const bool is_kept, editor->edit(record));
            if (!is_kept) {
                continue;
            }
        }
        add_record(record);
    }
    return reader_.outcome();
}

std::vector<reencoded_batch> reencoder::finish() {
    close_batch();
    return std::exchange(closed_, {});
}

void reencoder::use_codec(compression codec) {
    codec_ = codec;
    // A codec's worst-case growth rises with its input, so taking off that of the whole limit is enough.
    const std::size_t limit = std::min(limits_.bytes_max, reencoded_bytes_max);
    const std::size_t overhead = batch_header_bytes + codecs_.compressed_size_max(codec, limit) - limit;
    record_bytes_max_ = limit - std::min(limit, overhead);
}

void reencoder::add_record(const record_view& record) {
    if (open_.record_count >= limits_.records_max ||
        builder_.record_bytes() + record_overhead_max + record.body.size() > record_bytes_max_) {
        close_batch();
    }
    if (open_.record_count++ == 0) {
        builder_.begin({.codec = codec_});
    }
    if (is_planted(bug::drop_headers)) {
        builder_.append(record.timestamp, {.key = record.key, .value = record.value});
    } else {
        builder_.append(record);
    }
    open_.max_timestamp = std::max(open_.max_timestamp, record.timestamp);

    if (!open_.runs.empty() && open_.runs.back().first + open_.runs.back().count == record.offset) {
        ++open_.runs.back().count;
    } else {
        open_.runs.push_back({record.offset, 1});
    }
}

void reencoder::close_batch() {
    if (open_.record_count > 0) {
        open_.bytes = builder_.finish();
        closed_.push_back(std::exchange(open_, {}));
    }
}

}  // namespace ferry::kafka
