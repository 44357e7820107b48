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

task<outcome<std::int64_t>> await_write(outcome<write_ticket> ticket, instant deadline) {
    CO_TRY(ticket);
    co_await await_group(ticket->group);
    if (ticket->group && ticket->base_offset >= ticket->group->written_end) {
        co_return std::unexpected(ticket->group->failure);
    }
    if (ticket->term && !is_planted(bug::ack_before_replication)) {
        CO_TRY(co_await ticket->term->await_commit(ticket->end_offset, deadline));
    }
    co_return ticket->base_offset;
}

void partition::resume(result<log_summary> recovered, std::int64_t known_committed) {
    if (!recovered) {
        log::error("{} is offline: {}", name().text(), recovered.error().message);
        unavailable_ = refuse_for_storage(recovered.error()).error();
        end_term(*unavailable_);
        return;
    }
    state_ = *std::move(recovered);
    written_end_ = state_.end_offset;
    high_watermark_ = std::clamp(known_committed, state_.start_offset, written_end_);
    std::erase_if(ending_, [&](const ended_transaction& each) { return each.marker_offset >= written_end_; });
}

void partition::assign(const partition_info& state, std::optional<std::int32_t> self) {
    if (state.leader_epoch != leader_epoch() || self != self_) {
        end_term({error_code::not_leader_or_follower});
    }
    assignment_ = state;
    self_ = self;
    take_role();
}

void partition::take_role() {
    if (is_planted(bug::truncate_to_watermark) && next_fetch() && !last_copied_ &&
        high_watermark_ < written_end_) {
        reshaping_ = true;
        tasks_.spawn(finish_reshaping([end = high_watermark_, config = topic_->config, now = now_ms()](
                                          segment_log& log) { return log.truncate_to(end, config, now); }));
    }
    if (unavailable_ || reshaping_ || self_ != assignment_.leader) {
        return;
    }
    if (term_) {
        term_->follow(assignment_);
    } else {
        state_.epochs.begin(leader_epoch(), state_.end_offset);
        term_ = std::make_shared<leader_term>(loop_, assignment_, state_.end_offset, high_watermark_);
        if (is_planted(bug::forget_producers_on_election) && !state_.producers.first_open_offset()) {
            state_.producers = {};
        }
    }
    advance_watermark();
}

void partition::end_term(refusal reason) {
    last_copied_.reset();
    if (const auto ended = std::exchange(term_, nullptr)) {
        ended->end(std::move(reason));
        // If nothing was written in its epoch, what it copies next may be of an earlier one.
        state_.epochs.forget_from(state_.end_offset);
    }
    wake_all();
}

void partition::hold_writes(bool held) {
    writes_held_ = held;
    start_writing();
}

task<> partition::close(refusal reason) {
    unavailable_ = reason;
    finish_group(queued_, written_end_, reason);
    wake_all();
    co_await await_group(writing_);
    end_term(reason);
    while (reshaping_) {
        co_await reshaped_.wait();
    }
}

std::int64_t partition::last_stable_offset() const {
    std::int64_t stable =
        std::min(high_watermark_, state_.producers.first_open_offset().value_or(high_watermark_));
    for (const ended_transaction& transaction : ending_) {
        stable = std::min(stable, transaction.first_offset);
    }
    return std::max(stable, state_.start_offset);
}

outcome<> partition::check_usable() const {
    return unavailable_ ? std::unexpected(*unavailable_) : outcome<>{};
}

outcome<> partition::check_epoch(std::int32_t client_epoch) const {
    TRY(check_usable());
    if (client_epoch != -1 && client_epoch != leader_epoch()) {
        return refuse(client_epoch < leader_epoch() ? error_code::fenced_leader_epoch
                                                    : error_code::unknown_leader_epoch);
    }
    return {};
}

outcome<> partition::check_serving(std::int32_t client_epoch) const {
    TRY(check_epoch(client_epoch));
    return term_ ? outcome<>{} : refuse(error_code::not_leader_or_follower);
}

outcome<> partition::check_enough_replicas() const {
    if (assignment_.is_under_minimum()) {
        return refuse(error_code::not_enough_replicas, "{} has {} replica(s) in sync, and needs {}.",
                      name().text(), assignment_.in_sync.size(), assignment_.in_sync_min);
    }
    return {};
}

// For the refusals that a client answers with a retry.
outcome<> partition::check_admission(const kafka::producer_stamp& producer, bool acks_all) const {
    // The leader before may have taken its first batches along. They must not be overtaken.
    if (state_.end_offset == 0 && leader_epoch() > 0 && assignment_.replicas.size() > 1 &&
        producer.base_sequence > 0 && state_.producers.find(producer.id) == nullptr) {
        return refuse(error_code::out_of_order_sequence_number,
                      "Producer {} sent sequence {} to an empty partition.", producer.id,
                      producer.base_sequence);
    }
    return acks_all ? check_enough_replicas() : outcome<>{};
}

outcome<write_ticket> partition::append_from_producer(stored_batch batch, bool acks_all) {
    const kafka::producer_stamp& producer = batch.header.producer;
    const auto refuse_for_now = [&](refusal reason) {
        if (reason.code != error_code::out_of_order_sequence_number) {
            expect_retry(producer);
        }
        return std::unexpected(std::move(reason));
    };
    if (const outcome<> serving = check_serving(); !serving) {
        return refuse_for_now(serving.error());
    }
    if (const remembered_batch* original = state_.producers.find_original(batch.header)) {
        if (is_planted(bug::forget_producers)) {
            return append(std::move(batch), acks_all);
        }
        return write_ticket{original->first_offset, original->timestamp, group_with(original->first_offset),
                            acks_all ? term_ : nullptr, original->last_offset + 1};
    }
    TRY(state_.producers.check_epoch(producer));
    TRY(state_.producers.check_sequence(producer));
    if (space_.full()) {
        return refuse_for_now({error_code::kafka_storage_error, "The broker's disk is full."});
    }
    if (const outcome<> admitted = check_admission(producer, acks_all); !admitted) {
        return refuse_for_now(admitted.error());
    }
    return append(std::move(batch), acks_all);
}

outcome<write_ticket> partition::append_from_coordinator(stored_batch batch) {
    TRY(check_serving());
    TRY(state_.producers.check_epoch(batch.header.producer));
    return append(std::move(batch), true);
}

outcome<write_ticket> partition::append_marker(kafka::transaction_marker marker) {
    TRY(check_serving());
    TRY(state_.producers.check_marker(marker));
    TRY(check_enough_replicas());
    marker.timestamp = now_ms();
    return append(to_stored_batch(kafka::build_marker_batch(marker)), true);
}

void partition::expect_retry(const kafka::producer_stamp& producer) {
    state_.producers.expect_retry(producer, now_ms());
}

task<> partition::drain() const {
    return await_group(queued_ ? queued_ : writing_);
}

write_ticket partition::append(stored_batch batch, bool acks_all) {
    place_batch(batch, state_.end_offset, leader_epoch());
    const kafka::batch_header placed = batch.header;
    // A leader must not lose what its followers have copied, whatever its acks were.
    enqueue(std::move(batch), topic_->config.sync_acks_all && (acks_all || assignment_.replicas.size() > 1));
    return {placed.base_offset, placed.max_timestamp, queued_, acks_all ? term_ : nullptr,
            placed.next_offset()};
}

void partition::enqueue(stored_batch batch, bool sync) {
    state_.epochs.begin(batch.header.leader_epoch, batch.header.base_offset);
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

    queued_->batches.push_back(std::move(batch));
    start_writing();
}

std::shared_ptr<write_group> partition::group_with(std::int64_t offset) const {
    if (offset < written_end_) {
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
        finish_group(writing_, written_end_, {error_code::none});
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
    state_.end_offset = written_end_;
    state_.producers = std::move(stored.producers);
    state_.epochs.forget_from(written_end_);
    if (term_) {
        state_.epochs.begin(leader_epoch(), written_end_);
    }
    std::erase_if(ending_, [&](const ended_transaction& each) { return each.marker_offset >= written_end_; });

    const refusal failure = refuse_for_storage(cause).error();
    for (std::shared_ptr<write_group>* slot : {&writing_, &queued_}) {
        for (const stored_batch& batch : *slot ? std::span{(*slot)->batches} : std::span<stored_batch>{}) {
            expect_retry(batch.header.producer);
        }
        finish_group(*slot, written_end_, failure);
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
    std::size_t records = 0;
    for (const stored_batch& batch : written) {
        bytes += batch.header.size;
        records += batch.header.control ? 0 : batch.header.record_count;
        written_end_ = batch.header.next_offset();
    }
    uncommitted_bytes_ += bytes;
    if (!term_) {
        return;
    }
    topic_->traffic.bytes_in += bytes;
    topic_->traffic.records_in += records;
    for (record_waiter* waiter : waiters_) {
        if (waiter->is_follower) {
            waiter->new_bytes += bytes;
            waiter->woken.notify_all();
        }
    }
    advance_watermark();
}

void partition::note_fetch(follower_identity from, const fetch_position& position) {
    term_->note_fetch(from, position.start_offset, position.offset, written_end_);
    advance_watermark();
}

task<outcome<>> partition::confirm_leadership(instant deadline) {
    const std::shared_ptr<leader_term> term = term_;
    const std::int64_t round = term->begin_confirmation();
    wake_all();
    co_return co_await term->await_confirmation(round, deadline);
}

std::optional<in_sync_proposal> partition::review_followers(const cluster_image& image, duration lag_max) {
    if (!term_ || assignment_.replicas.size() == 1) {
        return std::nullopt;
    }
    advance_watermark();
    std::optional<in_sync_proposal> proposal = term_->review(image, written_end_, lag_max);
    if (proposal) {
        proposal->where = key();
    }
    return proposal;
}

void partition::advance_watermark() {
    raise_watermark(term_->commit(written_end_));
}

void partition::raise_watermark(std::int64_t offset) {
    if (offset <= high_watermark_) {
        return;
    }
    high_watermark_ = offset;
    const std::size_t ended = std::erase_if(ending_, [&](const ended_transaction& transaction) {
        return transaction.marker_offset < high_watermark_;
    });
    for (record_waiter* waiter : waiters_) {
        if (waiter->is_follower) {
            waiter->offsets_moved = true;
        } else {
            waiter->new_bytes += uncommitted_bytes_;
            waiter->look_again = waiter->look_again || ended > 0 || uncommitted_bytes_ == 0;
        }
        waiter->woken.notify_all();
    }
    if (high_watermark_ == written_end_) {
        uncommitted_bytes_ = 0;
    }
}

void partition::wake_all() {
    for (record_waiter* waiter : waiters_) {
        waiter->look_again = true;
        waiter->woken.notify_all();
    }
}

task<outcome<>> partition::delete_before(std::int64_t offset) {
    CO_TRY(check_usable());
    const result<> advanced =
        co_await space_.run_with_reserve([log = log_, offset] { return log->advance_start(offset); });
    if (!advanced) {
        co_return refuse_for_storage(advanced.error());
    }
    note_start(offset);
    co_return {};
}

void partition::note_start(std::int64_t offset) {
    // A follower may have cut its log since the offset was found.
    if (offset > state_.start_offset && offset <= high_watermark_) {
        state_.start_offset = offset;
        state_.epochs.forget_before(offset);
        wake_all();
    }
}

}  // namespace ferry::broker
