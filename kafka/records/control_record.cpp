#include "kafka/records/control_record.hpp"

#include "kafka/records/batch_builder.hpp"
#include "kafka/records/record_reader.hpp"

// The key is a version and the type. A marker's value is a version and the coordinator's epoch. Later
// versions may only add to them.
namespace ferry::kafka {
namespace {

// Kafka never compresses a control batch, so there is little reason to let one grow.
constexpr std::size_t control_batch_bytes_max = 64 * kib;

}  // namespace

result<std::optional<control_record>> read_control_record(const batch_view& batch) {
    codec_set codecs{control_batch_bytes_max};
    record_reader reader{codecs};
    TRY(reader.open(batch));
    record_view record;
    if (!reader.next(record)) {
        TRY(reader.outcome());
        return std::nullopt;
    }

    field_cursor key{record.key.value_or(byte_view{})};
    field_cursor value{record.value.value_or(byte_view{})};
    const auto version = key.big_endian<std::int16_t>();
    control_record found{.type = static_cast<control_type>(key.big_endian<std::int16_t>())};
    if (found.type == control_type::abort || found.type == control_type::commit) {
        value.take(sizeof version);
        found.coordinator_epoch = value.big_endian<std::int32_t>();
    }
    if (version < 0 || !key.ok() || !value.ok()) {
        return fail(error_kind::malformed, "the control record at offset {} does not parse", record.offset);
    }
    return found;
}

shared_bytes build_marker_batch(const transaction_marker& marker) {
    std::array<std::uint8_t, 4> key{};
    std::array<std::uint8_t, 6> value{};
    store_big_endian(key.data() + sizeof(std::int16_t), std::to_underlying(marker.outcome.type));
    store_big_endian(value.data() + sizeof(std::int16_t), marker.outcome.coordinator_epoch);

    codec_set codecs;
    batch_builder builder{codecs};
    builder.begin(
        {.base_offset = marker.offset,
         .leader_epoch = marker.leader_epoch,
         .control = true,
         .producer = {.id = marker.producer_id, .epoch = marker.producer_epoch, .transactional = true}});
    builder.append(marker.timestamp, {.key = key, .value = value});
    return builder.finish();
}

}  // namespace ferry::kafka
