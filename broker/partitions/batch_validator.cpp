#include "broker/partitions/batch_validator.hpp"

#include "kafka/records/batch_layout.hpp"

namespace ferry::broker {
namespace {

outcome<kafka::batch_view> only_batch(byte_view records) {
    kafka::batch_splitter batches{records};
    if (!batches.has_next()) {
        return refuse(error_code::invalid_record,
                      "A partition's data must hold one whole batch, but has none.");
    }
    const auto batch = batches.next();
    if (!batch) {
        // Counts below zero are a client's mistake. The rest cannot be told from damage on the way.
        const bool has_header = records.size() >= kafka::batch_header_bytes &&
                                records[kafka::batch_layout::magic] == kafka::current_magic &&
                                load_big_endian<std::int32_t>(&records[kafka::batch_layout::length]) >=
                                    std::int32_t{kafka::batch_header_bytes - kafka::batch_prefix_bytes};
        return refuse(has_header ? error_code::invalid_record : error_code::corrupt_message, "{}",
                      batch.error().message);
    }
    if (batch->magic != kafka::current_magic) {
        return refuse(error_code::invalid_record, "Only batches of format (magic) 2 are taken.");
    }
    if (batches.has_next()) {
        return refuse(error_code::invalid_record, "A partition's data must hold one batch, but has more.");
    }
    return *batch;
}

outcome<> check_size(std::size_t size, const log_config& config) {
    if (size > config.batch_bytes_max) {
        return refuse(error_code::message_too_large, "The batch has {} bytes, but max.message.bytes is {}.",
                      size, config.batch_bytes_max);
    }
    return {};
}

outcome<> check_header(const kafka::batch_view& batch, const log_config& config) {
    if (batch.base_offset != 0) {
        return refuse(error_code::invalid_record, "A batch's base offset must be 0, not {}.",
                      batch.base_offset);
    }
    TRY(check_size(batch.size, config));
    if (const auto sound = batch.check_crc(); !sound) {
        return refuse(error_code::corrupt_message, "{}", sound.error().message);
    }
    if (!batch.dense()) {
        return refuse(error_code::invalid_record, "The batch claims {} records, but offsets for {}.",
                      batch.record_count, batch.next_offset());
    }
    if (batch.control) {
        return refuse(error_code::invalid_record, "Clients are not allowed to write control records.");
    }
    const kafka::producer_stamp& producer = batch.producer;
    if (producer.id >= 0 ? producer.base_sequence < 0 : producer.transactional) {
        return refuse(error_code::invalid_record, "Producer id {} and sequence {} do not go together.",
                      producer.id, producer.base_sequence);
    }
    return {};
}

bool timestamp_allowed(std::int64_t timestamp, const log_config& config, std::int64_t now_ms) {
    if (config.log_append_time || timestamp == kafka::no_timestamp) {
        return true;
    }
    return timestamp <= now_ms ? timestamp >= now_ms - config.timestamp_before_max_ms
                               : timestamp - now_ms <= config.timestamp_after_max_ms;
}

std::unexpected<refusal> refuse_unreadable(const error& cause) {
    if (cause.kind == error_kind::too_large) {
        return refuse(error_code::message_too_large, "{} (max.decompressed.bytes)", cause.message);
    }
    return refuse(error_code::invalid_record, "{}", cause.message);
}

}  // namespace

outcome<stored_batch> batch_validator::validate(const shared_bytes& records, const log_config& config,
                                                std::int64_t now_ms, std::vector<record_fault>& faults) {
    TRY_ASSIGN(kafka::batch_view batch, only_batch(records.view()));
    TRY(check_header(batch, config));
    const kafka::batch_header sent = batch;
    batch.log_append_time = false;  // The topic decides that, so read the records' own timestamps.
    TRY_ASSIGN(const std::int64_t max_timestamp, check_records(batch, config, now_ms, faults));

    stored_batch stored{batch, batch.shared_from(records)};
    stored.header.log_append_time = config.log_append_time;
    stored.header.max_timestamp = config.log_append_time ? now_ms : max_timestamp;
    // Only compaction may set it. Kafka stores a client's, and then drops its tombstones early.
    stored.header.delete_horizon = false;
    stored.header.codec = config.codec.value_or(batch.codec);
    if (stored.header.codec != batch.codec) {
        stored = to_stored_batch(recompress(batch, stored.header));
        TRY(check_size(stored.header.size, config));
    } else if (stored.header != sent) {
        kafka::rewrite_batch_header(stored.bytes.writable(), stored.header);
    }
    if (stored.header.size > config.segment_bytes) {
        return refuse(error_code::record_list_too_large, "The batch has {} bytes, but segment.bytes is {}.",
                      stored.header.size, config.segment_bytes);
    }
    return stored;
}

outcome<std::int64_t> batch_validator::check_records(const kafka::batch_view& batch, const log_config& config,
                                                     std::int64_t now_ms, std::vector<record_fault>& faults) {
    if (const auto opened = reader_.open(batch); !opened) {
        return refuse_unreadable(opened.error());
    }
    std::int64_t max_timestamp = kafka::no_timestamp;
    std::int32_t index = 0;
    bool bad_timestamp = false;
    for (kafka::record_view record; faults.size() < faults_listed_max && reader_.next(record); ++index) {
        max_timestamp = std::max(max_timestamp, record.timestamp);
        if (config.compact && !record.key) [[unlikely]] {
            faults.push_back({index, "A compacted topic cannot accept a record without a key."});
        } else if (!timestamp_allowed(record.timestamp, config, now_ms)) [[unlikely]] {
            bad_timestamp = true;
            faults.push_back({index, fmt::format("Timestamp {} is too far from the broker's time, {}. See "
                                                 "message.timestamp.before.max.ms and .after.max.ms.",
                                                 record.timestamp, now_ms)});
        } else if (record.offset != index) [[unlikely]] {
            faults.push_back({index, fmt::format("The record has the offset delta {}.", record.offset)});
        }
    }
    if (!faults.empty()) {
        return refuse(bad_timestamp ? error_code::invalid_timestamp : error_code::invalid_record,
                      "Record {} of the batch is refused: {}", faults.front().index, faults.front().message);
    }
    if (const auto complete = reader_.outcome(); !complete) {
        return refuse_unreadable(complete.error());
    }
    return max_timestamp;
}

// The records have been read once already, so they parse.
shared_bytes batch_validator::recompress(const kafka::batch_view& batch, const kafka::batch_header& like) {
    const byte_view plain =
        codecs_.decompress(batch.codec, batch.bytes.subspan(kafka::batch_header_bytes)).value();
    const byte_view packed = codecs_.compress(like.codec, plain);
    shared_bytes bytes = shared_bytes::allocate(kafka::batch_header_bytes + packed.size());
    std::ranges::copy(packed, bytes.writable().subspan(kafka::batch_header_bytes).begin());
    kafka::seal_batch(bytes.writable(), like);
    return bytes;
}

}  // namespace ferry::broker
