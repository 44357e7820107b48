#include "broker/partitions/partition.hpp"

#include "base/log.hpp"
#include "base/planted_bugs.hpp"

namespace ferry::broker {
namespace {

// A checkpoint syncs a log well before this.
constexpr std::int64_t sync_delay_max_ms = 3'600'000;

task<> await_group(std::shared_ptr<write_group> group) {
    while (group && !group->done) {
        co_await group->finished.wait();
    }
}

void finish_group(std::shared_ptr<write_group>& slot, std::int64_t written_end, const refusal& failure) {
    if (const auto group = std::exchange(slot, nullptr)) {
        group->batches = {};
        group->written_end = written_end;
        group->failure = failure;
        group->done = true;
        group->finished.notify_all();
    }
}

}  // namespace

task<outcome<std::int64_t>> await_write(outcome<write_ticket> ticket) {
    CO_TRY(ticket);
    co_await await_group(ticket->group);
    if (ticket->group && ticket->base_offset >= ticket->group->written_end) {
        co_return std::unexpected(ticket->group->failure);
    }
    co_return ticket->base_offset;
}

void partition::resume(result<log_summary> recovered) {
    if (!recovered) {
        log::error("{} is offline: {}", name().text(), recovered.error().message);
        unavailable_ = refuse_for_storage(recovered.error()).error();
        return;
    }
    state_ = *std::move(recovered);
    high_watermark_ = state_.end_offset;
    state_.epochs.begin(leader_epoch_, state_.end_offset);
}

void partition::lead(std::int32_t epoch) {
    leader_epoch_ = epoch;
    state_.epochs.begin(epoch, state_.end_offset);
}

void partition::hold_writes(bool held) {
    writes_held_ = held;
    start_writing();
}

task<> partition::close(refusal reason) {
    unavailable_ = reason;
    finish_group(queued_, high_watermark_, reason);
    wake_waiters(0, true);
    co_await await_group(writing_);
}

std::int64_t partition::last_stable_offset() const {
    std::int64_t stable =
        std::min(high_watermark_, state_.producers.first_open_offset().value_or(high_watermark_));
    for (const ended_transaction& transaction : ending_) {
        stable = std::min(stable, transaction.first_offset);
    }
    return std::max(stable, state_.start_offset);
}

outcome<> partition::check_serving(std::int32_t client_epoch) const {
    if (unavailable_) {
        return std::unexpected(*unavailable_);
    }
    if (client_epoch != -1 && client_epoch != leader_epoch_) {
        return refuse(client_epoch < leader_epoch_ ? error_code::fenced_leader_epoch
                                                   : error_code::unknown_leader_epoch);
    }
    return {};
}

outcome<write_ticket> partition::append_from_producer(stored_batch batch, bool acks_all) {
    TRY(check_serving());
    if (const remembered_batch* original = state_.producers.find_original(batch.header)) {
        if (is_planted(bug::forget_producers)) {
            return enqueue(std::move(batch), acks_all);
        }
        return write_ticket{original->first_offset, original->timestamp, group_with(original->first_offset)};
    }
    TRY(state_.producers.check_epoch(batch.header.producer));
    TRY(state_.producers.check_sequence(batch.header.producer));
    if (space_.full()) {
        expect_retry(batch.header.producer);
        return refuse(error_code::kafka_storage_error, "The broker's disk is full.");
    }
    return enqueue(std::move(batch), acks_all && topic_->config.sync_acks_all);
}

outcome<write_ticket> partition::append_from_coordinator(stored_batch batch) {
    TRY(check_serving());
    TRY(state_.producers.check_epoch(batch.header.producer));
    return enqueue(std::move(batch), topic_->config.sync_acks_all);
}

outcome<write_ticket> partition::append_marker(kafka::transaction_marker marker) {
    TRY(check_serving());
    TRY(state_.producers.check_marker(marker));
    marker.timestamp = now_ms();
    return enqueue(to_stored_batch(kafka::build_marker_batch(marker)), topic_->config.sync_acks_all);
}

void partition::expect_retry(const kafka::producer_stamp& producer) {
    state_.producers.expect_retry(producer, now_ms());
}

task<> partition::drain() const {
    return await_group(queued_ ? queued_ : writing_);
}

write_ticket partition::enqueue(stored_batch batch, bool sync) {
    place_batch(batch, state_.end_offset, leader_epoch_);
    state_.end_offset = batch.header.next_offset();
    if (const auto ended = state_.producers.apply(batch.header, batch.marker, now_ms())) {
        ending_.push_back(*ended);
    }

    if (!queued_) {
        queued_ = std::make_shared<write_group>(loop_);
    }
    unsynced_records_ += batch.header.record_count;
    if (sync || queued_->sync || unsynced_records_ >= topic_->config.flush_messages ||
        topic_->config.flush_ms == 0) {
        queued_->sync = true;
        unsynced_records_ = 0;
    }
    write_ticket ticket{batch.header.base_offset, batch.header.max_timestamp, queued_};
    queued_->batches.push_back(std::move(batch));
    start_writing();
    return ticket;
}

std::shared_ptr<write_group> partition::group_with(std::int64_t offset) const {
    if (offset < high_watermark_) {
        return nullptr;
    }
    return queued_ && offset >= queued_->batches.front().header.base_offset ? queued_ : writing_;
}

void partition::start_writing() {
    if (queued_ && !writes_held_ && !std::exchange(writer_running_, true)) {
        tasks_.spawn(write_groups());
    }
}

task<> partition::write_groups() {
    while (queued_) {
        writing_ = std::exchange(queued_, nullptr);
        auto write = [log = log_, batches = writing_->batches, sync = writing_->sync, config = topic_->config,
                      now = now_ms()] { return log->append(batches, config, sync, now); };
        // Syncs wait for the disk, and do that best side by side.
        const append_report report =
            co_await (writing_->sync ? run_blocking(loop_, std::move(write)) : trips_.run(std::move(write)));
        publish(std::span{writing_->batches}.first(report.written));
        if (!report.outcome) {
            co_await roll_back(report.outcome.error());
            continue;
        }
        if (!writing_->sync && topic_->config.flush_ms <= sync_delay_max_ms &&
            !std::exchange(sync_scheduled_, true)) {
            tasks_.spawn(sync_after(std::chrono::milliseconds{topic_->config.flush_ms}));
        }
        finish_group(writing_, high_watermark_, {error_code::none});
    }
    writer_running_ = false;
}

// The batches behind a failed one fail too, and the producers go back to what the log holds.
task<> partition::roll_back(error cause) {
    if (!co_await space_.absorb(cause) && !unavailable_) {
        log::error("{} refuses a write: {}", name().text(), cause.message);
    }
    auto [stored, usable] =
        co_await run_blocking(loop_, [log = log_] { return std::pair{log->summary(), log->check_usable()}; });
    if (!usable && !unavailable_) {
        resume(fail(usable.error()));
    }
    state_.end_offset = high_watermark_;
    state_.producers = std::move(stored.producers);
    ending_.clear();

    const refusal failure = refuse_for_storage(cause).error();
    for (std::shared_ptr<write_group>* slot : {&writing_, &queued_}) {
        for (const stored_batch& batch : *slot ? std::span{(*slot)->batches} : std::span<stored_batch>{}) {
            expect_retry(batch.header.producer);
        }
        finish_group(*slot, high_watermark_, failure);
    }
}

task<> partition::sync_after(std::chrono::milliseconds delay) {
    co_await loop_.sleep_for(delay);
    sync_scheduled_ = false;
    const result<> synced = co_await run_blocking(loop_, [log = log_] { return log->sync(); });
    if (!synced && !unavailable_) {
        log::error("{} cannot be synced: {}", name().text(), synced.error().message);
    }
}

void partition::publish(std::span<const stored_batch> written) {
    std::size_t bytes = 0;
    for (const stored_batch& batch : written) {
        bytes += batch.header.size;
        topic_->traffic.records_in += batch.header.control ? 0 : batch.header.record_count;
        high_watermark_ = batch.header.next_offset();
    }
    topic_->traffic.bytes_in += bytes;
    const std::size_t ended = std::erase_if(ending_, [&](const ended_transaction& transaction) {
        return transaction.marker_offset < high_watermark_;
    });
    wake_waiters(bytes, ended > 0);
}

void partition::wake_waiters(std::size_t new_bytes, bool look_again) {
    for (record_waiter* waiter : waiters_) {
        waiter->new_bytes += new_bytes;
        waiter->look_again = waiter->look_again || look_again;
        waiter->woken.notify_all();
    }
}

task<outcome<>> partition::delete_before(std::int64_t offset) {
    CO_TRY(check_serving());
    const result<> advanced =
        co_await space_.run_with_reserve([log = log_, offset] { return log->advance_start(offset); });
    if (!advanced) {
        co_return refuse_for_storage(advanced.error());
    }
    note_start(offset);
    co_return {};
}

void partition::note_start(std::int64_t offset) {
    if (offset > state_.start_offset) {
        state_.start_offset = offset;
        state_.epochs.forget_before(offset);
        wake_waiters(0, true);
    }
}

}  // namespace ferry::broker
