#include "kafka/records/batch_header.hpp"

#include <array>
#include <limits>

#include "base/invariant.hpp"
#include "kafka/records/batch_layout.hpp"
#include "kafka/records/crc32c.hpp"

namespace ferry::kafka {
namespace {

namespace at = batch_layout;

constexpr int codec_bits = 0x07;
constexpr int log_append_time_bit = 0x08;
constexpr int transactional_bit = 0x10;
constexpr int control_bit = 0x20;
constexpr int delete_horizon_bit = 0x40;

// Leaves room to add any delta without overflow.
constexpr std::int64_t base_offset_max = std::numeric_limits<std::int64_t>::max() - (std::int64_t{1} << 32);

batch_header load_current_header(const std::uint8_t* from) {
    const int attributes = load_big_endian<std::int16_t>(from + at::attributes);
    return {.leader_epoch = load_big_endian<std::int32_t>(from + at::leader_epoch),
            .crc = load_big_endian<std::uint32_t>(from + at::crc),
            .codec = static_cast<compression>(attributes & codec_bits),
            .log_append_time = (attributes & log_append_time_bit) != 0,
            .control = (attributes & control_bit) != 0,
            .delete_horizon = (attributes & delete_horizon_bit) != 0,
            .last_offset_delta = load_big_endian<std::int32_t>(from + at::last_offset_delta),
            .base_timestamp = load_big_endian<std::int64_t>(from + at::base_timestamp),
            .max_timestamp = load_big_endian<std::int64_t>(from + at::max_timestamp),
            .producer = {.id = load_big_endian<std::int64_t>(from + at::producer_id),
                         .epoch = load_big_endian<std::int16_t>(from + at::producer_epoch),
                         .base_sequence = load_big_endian<std::int32_t>(from + at::base_sequence),
                         .transactional = (attributes & transactional_bit) != 0},
            .record_count = load_big_endian<std::int32_t>(from + at::record_count)};
}

batch_header load_old_header(const std::uint8_t* from, std::int8_t magic) {
    const int attributes = from[at::old_attributes];
    const auto timestamp =
        magic == 0 ? no_timestamp : load_big_endian<std::int64_t>(from + at::old_timestamp);
    return {.magic = magic,
            .crc = load_big_endian<std::uint32_t>(from + at::old_crc),
            .codec = static_cast<compression>(attributes & codec_bits),
            .log_append_time = magic == 1 && (attributes & log_append_time_bit) != 0,
            .base_timestamp = timestamp,
            .max_timestamp = timestamp,
            .record_count = 1};
}

std::int16_t attributes_of(const batch_header& header) {
    return static_cast<std::int16_t>(
        std::to_underlying(header.codec) | (header.log_append_time ? log_append_time_bit : 0) |
        (header.producer.transactional ? transactional_bit : 0) | (header.control ? control_bit : 0) |
        (header.delete_horizon ? delete_horizon_bit : 0));
}

// Every field but the CRC.
void store_header(byte_span batch, const batch_header& header) {
    std::uint8_t* to = batch.data();
    store_big_endian(to + at::base_offset, header.base_offset);
    store_big_endian(to + at::length, static_cast<std::int32_t>(batch.size() - batch_prefix_bytes));
    store_big_endian(to + at::leader_epoch, header.leader_epoch);
    store_big_endian(to + at::magic, current_magic);
    store_big_endian(to + at::attributes, attributes_of(header));
    store_big_endian(to + at::last_offset_delta, header.last_offset_delta);
    store_big_endian(to + at::base_timestamp, header.base_timestamp);
    store_big_endian(to + at::max_timestamp, header.max_timestamp);
    store_big_endian(to + at::producer_id, header.producer.id);
    store_big_endian(to + at::producer_epoch, header.producer.epoch);
    store_big_endian(to + at::base_sequence, header.producer.base_sequence);
    store_big_endian(to + at::record_count, header.record_count);
}

bool has_current_header(byte_view batch) {
    return batch.size() >= batch_header_bytes && batch[at::magic] == current_magic;
}

}  // namespace

result<batch_header> read_batch_header(byte_view bytes) {
    if (bytes.size() <= at::magic) {
        return fail(error_kind::malformed, "{} bytes are too few for a batch", bytes.size());
    }
    const auto base_offset = load_big_endian<std::int64_t>(bytes.data() + at::base_offset);
    const auto size =
        load_big_endian<std::int32_t>(bytes.data() + at::length) + std::int64_t{batch_prefix_bytes};
    const auto magic = static_cast<std::int8_t>(bytes[at::magic]);
    if (magic < 0 || magic > current_magic) {
        return fail(error_kind::malformed, "the batch at offset {} has the unknown format (magic) {}",
                    base_offset, magic);
    }
    const std::size_t size_min =
        magic == current_magic ? batch_header_bytes : at::old_key_length(magic) + 2 * sizeof(std::int32_t);
    if (std::cmp_less(size, size_min) || bytes.size() < size_min) {
        return fail(error_kind::malformed, "the batch at offset {} is shorter than its header", base_offset);
    }

    batch_header header =
        magic == current_magic ? load_current_header(bytes.data()) : load_old_header(bytes.data(), magic);
    header.base_offset = base_offset;
    header.size = size;
    if (base_offset > base_offset_max || base_offset < -base_offset_max || header.record_count < 0 ||
        header.last_offset_delta < 0) {
        return fail(error_kind::malformed,
                    "the batch at offset {} claims {} records and a last offset delta of {}", base_offset,
                    header.record_count, header.last_offset_delta);
    }
    return header;
}

void seal_batch(byte_span batch, const batch_header& header) {
    INVARIANT(batch.size() >= batch_header_bytes, "a batch has room for its header");
    store_header(batch, header);
    store_big_endian(batch.data() + at::crc, crc32c(batch.subspan(at::attributes)));
}

void rewrite_batch_header(byte_span batch, const batch_header& header) {
    INVARIANT(has_current_header(batch), "only batches of the current format can be rewritten");
    std::array<std::uint8_t, batch_header_bytes - at::attributes> difference;
    const std::uint8_t* covered = batch.data() + at::attributes;
    std::memcpy(difference.data(), covered, difference.size());
    store_header(batch, header);
    for (std::size_t i = 0; i < difference.size(); ++i) {
        difference[i] ^= covered[i];
    }

    const auto crc = load_big_endian<std::uint32_t>(batch.data() + at::crc);
    const auto record_bytes = static_cast<std::uint32_t>(batch.size() - batch_header_bytes);
    store_big_endian(batch.data() + at::crc, patch_crc32c(crc, difference, record_bytes));
}

void restamp_batch(byte_span batch, const producer_stamp& producer) {
    INVARIANT(has_current_header(batch), "only batches of the current format can be restamped");
    batch_header header = load_current_header(batch.data());
    header.base_offset = 0;
    header.leader_epoch = -1;
    header.producer = producer;
    // The target's cleaner would take the source's horizon for its own, and drop tombstones early.
    header.delete_horizon = false;
    rewrite_batch_header(batch, header);
}

}  // namespace ferry::kafka
