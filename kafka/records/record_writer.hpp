#pragma once

#include <span>

#include "kafka/records/record.hpp"
#include "kafka/records/scratch_buffer.hpp"

// Encodes single records in the current format. To make batches, use batch_builder.
namespace ferry::kafka {

struct record_content {
    nullable_view key;
    nullable_view value;
    std::span<const record_header> headers;
};

// Where a record stands in its batch.
struct record_deltas {
    std::int64_t timestamp;
    std::int64_t offset;
};

// The most that a record takes beyond its body: length, attributes and the two deltas.
inline constexpr std::size_t record_overhead_max = 5 + 1 + 10 + 5;

// Writes all but the body, and gives the place for that.
inline std::uint8_t* begin_record(scratch_buffer& into, record_deltas deltas, std::size_t body_size) {
    const std::size_t length = 1 + zigzag_size(deltas.timestamp) + zigzag_size(deltas.offset) + body_size;
    std::uint8_t* at = put_zigzag(into.room(zigzag_bytes_max + length), static_cast<std::int64_t>(length));
    *at++ = 0;
    return put_zigzag(put_zigzag(at, deltas.timestamp), deltas.offset);
}

inline void write_record(scratch_buffer& into, record_deltas deltas, byte_view body) {
    into.extend_to(std::copy(body.begin(), body.end(), begin_record(into, deltas, body.size())));
}

inline std::size_t body_size_of(const record_content& content) {
    std::size_t size = sized_field_size(content.key) + sized_field_size(content.value) +
                       zigzag_size(std::ssize(content.headers));
    for (const record_header& header : content.headers) {
        size += sized_field_size(as_bytes(header.key)) + sized_field_size(header.value);
    }
    return size;
}

inline std::uint8_t* put_body(std::uint8_t* at, const record_content& content) {
    at = put_sized_field(put_sized_field(at, content.key), content.value);
    at = put_zigzag(at, std::ssize(content.headers));
    for (const record_header& header : content.headers) {
        at = put_sized_field(put_sized_field(at, as_bytes(header.key)), header.value);
    }
    return at;
}

inline void write_record(scratch_buffer& into, record_deltas deltas, const record_content& content) {
    into.extend_to(put_body(begin_record(into, deltas, body_size_of(content)), content));
}

inline void write_record_body(scratch_buffer& into, const record_content& content) {
    into.extend_to(put_body(into.room(body_size_of(content)), content));
}

}  // namespace ferry::kafka
