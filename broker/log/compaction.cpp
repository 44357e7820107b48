#include "broker/log/compaction.hpp"

#include <xxhash.h>

namespace ferry::broker {

compaction::compaction(compaction_input input)
    : input_{std::move(input)}, codecs_{input_.decompressed_bytes_max} {
    for (const aborted_transaction& each : input_.aborted) {
        abort_starts_[{each.producer_id, each.marker_offset}] = each.first_offset;
    }
}

result<> compaction::learn(const kafka::batch_view& batch) {
    if (batch.control || is_aborted(batch)) {
        return {};
    }
    TRY(reader_.open(batch));
    for (kafka::record_view record; reader_.next(record);) {
        if (record.key) {
            latest_[hash_of(*record.key)] = record.offset;
        }
    }
    return reader_.outcome();
}

result<byte_view> compaction::filter(const kafka::batch_view& batch) {
    if (batch.base_offset >= learned_end_) {
        return batch.bytes;
    }
    if (batch.control) {
        return filter_marker(batch);
    }
    TRY_ASSIGN(const byte_view kept, is_aborted(batch) ? without_records(batch) : filter_records(batch));
    if (batch.producer.transactional && !kept.empty()) {
        awaiting_marker_.insert(batch.producer.id);
    }
    return kept;
}

// A marker outlives its transaction's last batch by delete.retention.ms, for readers who are in between.
result<byte_view> compaction::filter_marker(const kafka::batch_view& batch) {
    if (awaiting_marker_.erase(batch.producer.id) > 0) {
        return batch.bytes;
    }
    if (batch.record_count == 0 || horizon_passed(batch)) {
        return without_records(batch);
    }
    return rebuild(batch, true, [](const kafka::record_view&) { return true; });
}

result<byte_view> compaction::filter_records(const kafka::batch_view& batch) {
    const bool drop_tombstones = horizon_passed(batch);
    const auto keeps = [&](const kafka::record_view& record) {
        return record.key && !is_superseded(record) && (record.value || !drop_tombstones);
    };

    std::int32_t kept = 0;
    bool has_tombstone = false;
    TRY(reader_.open(batch));
    for (kafka::record_view record; reader_.next(record);) {
        if (keeps(record)) {
            ++kept;
            has_tombstone = has_tombstone || !record.value;
        }
    }
    TRY(reader_.outcome());

    if (kept == 0) {
        return without_records(batch);
    }
    return kept == batch.record_count && !has_tombstone ? batch.bytes : rebuild(batch, has_tombstone, keeps);
}

template <class Test>
result<byte_view> compaction::rebuild(const kafka::batch_view& batch, bool needs_horizon, Test keeps) {
    kafka::batch_header header = batch;
    if (needs_horizon && !batch.delete_horizon) {
        header.delete_horizon = true;
        header.base_timestamp =
            input_.now_ms + std::min(input_.delete_retention_ms, log_config::unlimited - input_.now_ms);
    }
    if (needs_horizon) {
        next_horizon_ms_ = std::min(next_horizon_ms_, header.base_timestamp);
    }

    builder_.begin(header);
    std::int64_t next_offset = batch.base_offset;
    TRY(reader_.open(batch));
    for (kafka::record_view record; reader_.next(record); next_offset = record.offset + 1) {
        if (record.offset < next_offset || record.offset > batch.last_offset()) {
            return fail(error_kind::malformed, "the batch at offset {} has a record out of order",
                        batch.base_offset);
        }
        if (keeps(record)) {
            builder_.skip_to(record.offset);
            builder_.append(record);
        }
    }
    TRY(reader_.outcome());
    rebuilt_ = builder_.finish();
    return rebuilt_.view();
}

byte_view compaction::without_records(const kafka::batch_view& batch) {
    if (!must_leave_header(batch)) {
        return {};
    }
    builder_.begin(batch);
    rebuilt_ = builder_.finish();
    return rebuilt_.view();
}

bool compaction::must_leave_header(const kafka::batch_header& batch) const {
    // A reader needs the last batch to get to the end of what was compacted.
    if (batch.next_offset() == learned_end_) {
        return true;
    }
    // A replica needs each producer's last sequence and epoch.
    const producer_state* producer = input_.producers.find(batch.producer.id);
    if (producer == nullptr) {
        return false;
    }
    return producer->batches.empty() ? batch.control && batch.producer.epoch == producer->epoch
                                     : batch.last_offset() == producer->batches.back().last_offset;
}

compaction::key_hash compaction::hash_of(byte_view key) {
    const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
    return {hash.low64, hash.high64};
}

bool compaction::is_aborted(const kafka::batch_header& batch) const {
    const auto next = abort_starts_.lower_bound({batch.producer.id, batch.base_offset});
    return batch.producer.transactional && next != abort_starts_.end() &&
           next->first.first == batch.producer.id && next->second <= batch.base_offset;
}

bool compaction::is_superseded(const kafka::record_view& record) const {
    const auto found = latest_.find(hash_of(*record.key));
    return found != latest_.end() && found->second > record.offset;
}

bool compaction::horizon_passed(const kafka::batch_header& batch) const {
    return batch.delete_horizon && batch.base_timestamp <= input_.now_ms;
}

}  // namespace ferry::broker
