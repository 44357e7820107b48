#include "broker/log/producer_snapshot.hpp"

#include "broker/log/append_big_endian.hpp"
#include "kafka/records/crc32c.hpp"
#include "kafka/records/record_fields.hpp"

namespace ferry::broker {
namespace {

constexpr std::int16_t snapshot_version = 1;

void append_snapshot_entry(std::string& to, std::int64_t id, const producer_state& state,
                           const remembered_batch& batch, std::int64_t timestamp) {
    append_big_endian(to, id);
    append_big_endian(to, state.epoch);
    append_big_endian(to, batch.last_sequence);
    append_big_endian(to, batch.last_offset);
    append_big_endian(to, static_cast<std::int32_t>(batch.last_offset - batch.first_offset));
    append_big_endian(to, timestamp);
    append_big_endian(to, state.coordinator_epoch);
    append_big_endian(to, state.transaction_start.value_or(-1));
}

void take_snapshot_entry(kafka::field_cursor& from, producer_state& state) {
    state.epoch = from.big_endian<std::int16_t>();
    remembered_batch batch;
    batch.last_sequence = from.big_endian<std::int32_t>();
    batch.last_offset = from.big_endian<std::int64_t>();
    const std::int64_t offset_delta = from.big_endian<std::int32_t>();
    batch.first_sequence = kafka::sequence_after(batch.last_sequence, -offset_delta);
    batch.first_offset = kafka::wrapping_subtract(batch.last_offset, offset_delta);
    batch.timestamp = state.last_timestamp = from.big_endian<std::int64_t>();
    state.coordinator_epoch = from.big_endian<std::int32_t>();
    if (const auto start = from.big_endian<std::int64_t>(); start >= 0) {
        state.transaction_start = start;
    }
    if (batch.last_offset >= 0 && state.batches.size() < remembered_batches_max) {
        state.batches.push_back(batch);
        state.next_sequence = kafka::sequence_after(batch.last_sequence, 1);
    }
}

}  // namespace

std::string encode_snapshot(const producer_table& producers) {
    std::string entries;
    std::int32_t count = 0;
    for (const auto& [id, state] : producers.all()) {
        if (state.batches.empty()) {
            append_snapshot_entry(entries, id, state, {.first_offset = -1, .last_offset = -1},
                                  state.last_timestamp);
            ++count;
        }
        for (const remembered_batch& batch : state.batches) {
            const bool last = &batch == &state.batches.back();
            append_snapshot_entry(entries, id, state, batch, last ? state.last_timestamp : batch.timestamp);
            ++count;
        }
    }

    std::string body;
    append_big_endian(body, count);
    body += entries;
    std::string head;
    append_big_endian(head, snapshot_version);
    append_big_endian(head, kafka::crc32c(as_bytes(body)));
    return head + body;
}

result<producer_table> decode_snapshot(std::string_view contents, std::int64_t now_ms) {
    kafka::field_cursor from{as_bytes(contents)};
    const auto version = from.big_endian<std::int16_t>();
    const auto crc = from.big_endian<std::uint32_t>();
    if (!from.ok() || version != snapshot_version || crc != kafka::crc32c(from.rest())) {
        return fail(error_kind::malformed, "its version or its CRC is wrong");
    }
    std::map<std::int64_t, producer_state> producers;
    for (auto count = from.big_endian<std::int32_t>(); count > 0 && from.ok(); --count) {
        producer_state& state = producers[from.big_endian<std::int64_t>()];
        take_snapshot_entry(from, state);
        state.last_write_ms = now_ms;
    }
    if (!from.ok()) {
        return fail(error_kind::malformed, "it has fewer entries than it claims");
    }
    return producer_table{std::move(producers)};
}

}  // namespace ferry::broker
