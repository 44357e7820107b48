#pragma once

#include "broker/log/stored_batch.hpp"
#include "kafka/records/batch_builder.hpp"
#include "kafka/records/record_reader.hpp"

// A record is written "key=value", and a tombstone "key".
namespace ferry::broker {

using texts = std::vector<std::string>;

struct batch_shape {
    kafka::producer_stamp producer;
    std::int64_t timestamp = 1000;  // Of the first record. Each further one is a millisecond later.
    kafka::compression codec = kafka::compression::none;
};

inline stored_batch batch_of(const texts& records, const batch_shape& shape = {}) {
    kafka::codec_set codecs;
    kafka::batch_builder builder{codecs};
    builder.begin({.codec = shape.codec, .producer = shape.producer});
    for (std::int64_t timestamp = shape.timestamp; const std::string_view record : records) {
        const std::size_t equals = record.find('=');
        kafka::record_content content;
        if (equals != 0) {
            content.key = as_bytes(record.substr(0, equals));
        }
        if (equals != std::string_view::npos) {
            content.value = as_bytes(record.substr(equals + 1));
        }
        builder.append(timestamp++, content);
    }
    return to_stored_batch(builder.finish());
}

inline kafka::transaction_marker marker_for(std::int64_t producer_id, kafka::control_type type) {
    return {.producer_id = producer_id, .producer_epoch = 0, .outcome = {type, 0}, .timestamp = 1000};
}

inline batch_shape in_transaction(std::int64_t producer_id, std::int32_t sequence) {
    return {.producer = {producer_id, 0, sequence, true}};
}

inline batch_shape sequenced(std::int64_t producer_id, std::int32_t sequence, std::int16_t epoch = 0) {
    return {.producer = {producer_id, epoch, sequence}};
}

// Each as "offset:key=value". Markers are "offset:commit" and "offset:abort", bare headers "offset:empty".
inline texts records_in(byte_view bytes) {
    texts found;
    kafka::codec_set codecs;
    kafka::record_reader reader{codecs};
    for (kafka::batch_splitter batches{bytes}; batches.has_next();) {
        const kafka::batch_view batch = batches.next().value();
        batch.check_crc().value();
        if (batch.record_count == 0) {
            found.push_back(fmt::format("{}:empty", batch.base_offset));
        } else if (batch.control) {
            const bool commit =
                kafka::read_control_record(batch).value()->type == kafka::control_type::commit;
            found.push_back(fmt::format("{}:{}", batch.base_offset, commit ? "commit" : "abort"));
        } else {
            reader.open(batch).value();
            for (kafka::record_view record; reader.next(record);) {
                found.push_back(
                    fmt::format("{}:{}{}{}", record.offset, as_text(record.key.value_or(byte_view{})),
                                record.value ? "=" : "", as_text(record.value.value_or(byte_view{}))));
            }
        }
    }
    return found;
}

}  // namespace ferry::broker
