#include "broker/partitions/partition_storage.hpp"

#include "base/invariant.hpp"
#include "broker/log/log_replay.hpp"
#include "kafka/records/batch_builder.hpp"
#include "kafka/records/record_reader.hpp"

namespace ferry::broker {
namespace {

// Longer than it takes to fence a dead follower.
constexpr duration confirmation_patience = 5s;

result<> visit_batch(const kafka::batch_view& batch, const replay_visitor& visitor,
                     kafka::record_reader& reader) {
    if (batch.control) {
        TRY_ASSIGN(const auto marker, kafka::read_control_record(batch));
        if (marker && visitor.on_marker) {
            visitor.on_marker(batch, marker->type);
        }
        return {};
    }
    TRY(reader.open(batch));
    for (kafka::record_view record; reader.next(record);) {
        visitor.on_record(batch, record);
    }
    return reader.outcome();
}

}  // namespace

std::optional<std::int32_t> partition_storage::leader_epoch(const topic_partition& where) const {
    const auto found = partitions_.find(where.topic, where.index);
    return found ? std::optional{(*found)->leader_epoch()} : std::nullopt;
}

std::optional<std::int64_t> partition_storage::high_watermark(const topic_partition& where) const {
    const auto found = partitions_.find_replica(where.topic, where.index);
    const bool is_current = found && (*found)->check_readable(-1);
    return is_current ? std::optional{(*found)->high_watermark()} : std::nullopt;
}

task<outcome<std::int64_t>> partition_storage::append(const topic_partition& where,
                                                      std::span<const state_record> records,
                                                      const kafka::producer_stamp& producer) {
    INVARIANT(!records.empty(), "a batch has a record");
    const auto found = partitions_.find(where.topic, where.index);
    if (!found) {
        return await_write(std::unexpected(found.error()));
    }
    kafka::batch_builder builder{codecs_};
    builder.begin({.producer = producer});
    for (const state_record& record : records) {
        builder.append(to_millis(loop_.wall_now()),
                       {.key = record.key.view(),
                        .value = record.value ? kafka::nullable_view{record.value->view()} : std::nullopt});
    }
    return await_write((*found)->append_from_coordinator(to_stored_batch(builder.finish())));
}

task<outcome<std::int64_t>> partition_storage::write_marker(const topic_partition& where,
                                                            kafka::transaction_marker marker) {
    const auto found = partitions_.find(where.topic, where.index);
    return await_write(found ? (*found)->append_marker(marker) : std::unexpected(found.error()));
}

task<outcome<>> partition_storage::confirm_leadership(topic_partition where) {
    const auto replica = partitions_.find(where.topic, where.index);
    co_return replica ? co_await (*replica)->confirm_leadership(loop_.now() + confirmation_patience)
                      : outcome<>{};
}

task<outcome<>> partition_storage::replay(topic_partition where, replay_visitor visitor) {
    CO_TRY_ASSIGN(const auto replica, partitions_.find(where.topic, where.index));
    co_await replica->drain();
    // What an earlier leader committed may lie above the high watermark as it is known here.
    CO_TRY(replica->check_serving());
    const std::shared_ptr<leader_term> term = replica->term();
    CO_TRY(co_await term->await_commit(replica->written_end(), instant::max()));
    kafka::record_reader reader{codecs_};
    const result<> replayed = co_await replay_log(
        loop_, replica->log(), replica->start_offset(), replica->high_watermark(),
        [&](const kafka::batch_view& batch) { return visit_batch(batch, visitor, reader); });
    if (!replayed) {
        co_return refuse_for_storage(replayed.error());
    }
    co_return {};
}

}  // namespace ferry::broker
