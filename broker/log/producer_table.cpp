#include "broker/log/producer_table.hpp"

#include <algorithm>

namespace ferry::broker {

producer_table::producer_table(std::map<std::int64_t, producer_state> producers)
    : producers_{std::move(producers)} {
    for (const auto& [id, state] : producers_) {
        if (state.transaction_start) {
            open_starts_.insert(*state.transaction_start);
        }
    }
}

const producer_state* producer_table::find(std::int64_t producer_id) const {
    const auto found = producers_.find(producer_id);
    return found == producers_.end() ? nullptr : &found->second;
}

std::optional<std::int64_t> producer_table::first_open_offset() const {
    return open_starts_.empty() ? std::nullopt : std::optional{*open_starts_.begin()};
}

bool producer_table::in_transaction(std::int64_t producer_id, std::int16_t epoch) const {
    const producer_state* state = find(producer_id);
    return state != nullptr && state->epoch == epoch && state->transaction_start;
}

const remembered_batch* producer_table::find_original(const kafka::batch_header& batch) const {
    const producer_state* state = find(batch.producer.id);
    if (state == nullptr || state->epoch != batch.producer.epoch) {
        return nullptr;
    }
    const auto found = std::ranges::find_if(state->batches, [&](const remembered_batch& earlier) {
        return earlier.first_sequence == batch.producer.base_sequence &&
               earlier.last_sequence == batch.last_sequence();
    });
    return found == state->batches.end() ? nullptr : &*found;
}

outcome<> producer_table::check_epoch(const kafka::producer_stamp& producer) const {
    const producer_state* state = find(producer.id);
    if (state != nullptr && producer.epoch < state->epoch) {
        return refuse(error_code::invalid_producer_epoch,
                      "Producer {} wrote with epoch {}, but epoch {} has replaced it.", producer.id,
                      producer.epoch, state->epoch);
    }
    return {};
}

outcome<> producer_table::check_sequence(const kafka::producer_stamp& producer) const {
    const producer_state* state = find(producer.id);
    if (state == nullptr) {
        return {};  // Its earlier batches may have been deleted, so it can start anywhere.
    }
    const std::int32_t expected = producer.epoch == state->epoch ? state->next_sequence : 0;
    // What it sent to another leader, before the batch that was refused here, may need a retry too.
    const bool is_earlier_retry = state->only_expected && producer.base_sequence < expected;
    if (producer.base_sequence != expected && !is_earlier_retry) {
        return refuse(error_code::out_of_order_sequence_number,
                      "Producer {} with epoch {} sent sequence {}, but {} is next.", producer.id,
                      producer.epoch, producer.base_sequence, expected);
    }
    if (state->transaction_start && !producer.transactional) {
        return refuse(error_code::invalid_txn_state,
                      "Producer {} has an open transaction, but its batch is not transactional.",
                      producer.id);
    }
    return {};
}

outcome<> producer_table::check_marker(const kafka::transaction_marker& marker) const {
    TRY(check_epoch({.id = marker.producer_id, .epoch = marker.producer_epoch}));
    const producer_state* state = find(marker.producer_id);
    if (state != nullptr && marker.outcome.coordinator_epoch < state->coordinator_epoch) {
        return refuse(error_code::transaction_coordinator_fenced,
                      "A marker for producer {} has coordinator epoch {}, but epoch {} has replaced it.",
                      marker.producer_id, marker.outcome.coordinator_epoch, state->coordinator_epoch);
    }
    return {};
}

std::optional<ended_transaction> producer_table::apply(const kafka::batch_header& batch,
                                                       const std::optional<kafka::control_record>& marker,
                                                       std::int64_t now_ms) {
    if (batch.producer.id < 0) {
        return std::nullopt;
    }
    make_room();
    producer_state& state = producers_[batch.producer.id];
    if (state.epoch != batch.producer.epoch) {
        state.epoch = batch.producer.epoch;
        state.next_sequence = 0;
        state.batches.clear();
    }
    state.only_expected = false;
    state.last_timestamp = batch.max_timestamp;
    state.last_write_ms = now_ms;

    if (!batch.control) {
        if (state.batches.size() == remembered_batches_max) {
            state.batches.erase(state.batches.begin());
        }
        state.batches.push_back({batch.producer.base_sequence, batch.last_sequence(), batch.base_offset,
                                 batch.last_offset(), batch.max_timestamp});
        state.next_sequence = kafka::sequence_after(batch.last_sequence(), 1);
        if (batch.producer.transactional && !state.transaction_start) {
            state.transaction_start = batch.base_offset;
            open_starts_.insert(batch.base_offset);
        }
        return std::nullopt;
    }

    ++state.markers_seen;
    if (marker) {
        state.coordinator_epoch = marker->coordinator_epoch;
    }
    const std::optional<std::int64_t> first = std::exchange(state.transaction_start, std::nullopt);
    if (!first) {
        return std::nullopt;
    }
    open_starts_.erase(*first);
    // Compaction empties a marker only after the transaction's records have gone, so nothing is left to hide.
    return ended_transaction{batch.producer.id, *first, batch.base_offset,
                             marker && marker->type == kafka::control_type::abort};
}

void producer_table::expect_retry(const kafka::producer_stamp& producer, std::int64_t now_ms) {
    if (producer.id < 0 || producer.base_sequence < 0) {
        return;
    }
    make_room();
    const producer_state expected{.epoch = producer.epoch,
                                  .next_sequence = producer.base_sequence,
                                  .last_write_ms = now_ms,
                                  .only_expected = true};
    producer_state& state = producers_.try_emplace(producer.id, expected).first->second;
    if (state.only_expected && state.epoch == producer.epoch) {
        state.next_sequence = std::min(state.next_sequence, producer.base_sequence);
    }
}

void producer_table::forget_idle_since(std::int64_t cutoff_ms) {
    std::erase_if(producers_, [&](const auto& entry) {
        return !entry.second.transaction_start && entry.second.last_write_ms <= cutoff_ms;
    });
}

void producer_table::make_room() {
    if (producers_.size() - open_starts_.size() <= producers_max) {
        return;
    }
    std::vector<std::pair<std::int64_t, std::int64_t>> by_last_write;
    for (const auto& [id, state] : producers_) {
        if (!state.transaction_start) {
            by_last_write.emplace_back(state.last_write_ms, id);
        }
    }
    std::ranges::sort(by_last_write);
    by_last_write.resize(producers_max / 10);
    for (const auto& [last_write, id] : by_last_write) {
        producers_.erase(id);
    }
}

}  // namespace ferry::broker
