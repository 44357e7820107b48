#include "base/log.hpp"
#include "base/planted_bugs.hpp"
#include "broker/partitions/partition.hpp"

// A replica as a follower.
namespace ferry::broker {
namespace {

// A follower that has not heard from its leader for this long sends its readers away.
constexpr duration staleness_max = 5s;

result<std::vector<stored_batch>> sound_batches(const shared_bytes& records, std::int32_t leader_epoch) {
    std::vector<stored_batch> batches;
    for (kafka::batch_splitter each{records.view()}; each.has_next();) {
        TRY_ASSIGN(const kafka::batch_view batch, each.next());
        TRY(batch.check_crc());
        // The leader was deposed while it answered, and these come from the next one's log.
        if (batch.leader_epoch > leader_epoch) {
            break;
        }
        if (!batches.empty() && batch.base_offset < batches.back().header.next_offset()) {
            return fail(error_kind::malformed, "offset {} comes twice", batch.base_offset);
        }
        batches.push_back({batch, batch.shared_from(records)});
        if (batch.control) {
            TRY_ASSIGN(batches.back().marker, kafka::read_control_record(batch));
        }
    }
    return batches;
}

}  // namespace

std::optional<std::int32_t> partition::followed_leader() const {
    const bool follows = self_ && !unavailable_ && assignment_.leader >= 0 && assignment_.leader != *self_;
    return follows ? std::optional{assignment_.leader} : std::nullopt;
}

outcome<> partition::check_readable(std::int32_t client_epoch) const {
    TRY(check_epoch(client_epoch));
    const bool is_current = followed_leader() && has_node(assignment_.in_sync, self_.value_or(-1)) &&
                            last_copied_ && loop_.now() - *last_copied_ < staleness_max;
    return term_ || is_current ? outcome<>{} : refuse(error_code::not_leader_or_follower);
}

epoch_end partition::log_end() const {
    return {state_.epochs.epoch_at(state_.end_offset - 1), state_.end_offset};
}

std::optional<fetch_position> partition::next_fetch() const {
    if (!followed_leader() || reshaping_ || writes_held_ || queued_ || writing_ || space_.full()) {
        return std::nullopt;
    }
    return fetch_position{.key = {.topic_id = topic_->id, .index = index_},
                          .offset = written_end_,
                          .leader_epoch = leader_epoch(),
                          .last_fetched_epoch = is_planted(bug::truncate_to_watermark) ? -1 : log_end().epoch,
                          .start_offset = state_.start_offset,
                          .high_watermark = high_watermark_};
}

std::optional<replica_report> partition::report() const {
    if (unavailable_) {
        return replica_report{key(), leader_epoch()};
    }
    if (assignment_.leader < 0 && assignment_.eligible.empty() && !reshaping_) {
        return replica_report{key(), leader_epoch(), log_end()};
    }
    return std::nullopt;
}

task<result<>> partition::copy(fetch_position asked, fetched_partition answer) {
    const auto is_in_term = [&] { return followed_leader() && leader_epoch() == asked.leader_epoch; };
    if (!is_in_term() || !next_fetch() || written_end_ != asked.offset) {
        co_return {};
    }
    if (answer.diverges_at) {
        // KIP-279: if this log lacks the leader's epoch, the next fetch goes on from an earlier one.
        const epoch_end own = state_.epochs.end_of(answer.diverges_at->epoch, written_end_);
        co_return co_await cut_back_to(std::min(own.end_offset, answer.diverges_at->end_offset));
    }
    if (answer.code == error_code::offset_out_of_range && answer.offsets.start > written_end_) {
        co_return co_await reshape([start = answer.offsets.start, now = now_ms()](segment_log& log) {
            return log.restart_at(start, now);
        });
    }
    if (answer.code == error_code::offset_out_of_range && answer.offsets.start >= 0 &&
        answer.offsets.high_watermark < written_end_) {
        co_return co_await cut_back_to(answer.offsets.high_watermark);
    }
    if (answer.code != error_code::none) {
        co_return fail(error_kind::refused, "{}", name_of(answer.code));
    }

    CO_TRY(co_await append_copies(std::move(answer.records)));
    if (is_in_term()) {
        last_copied_ = loop_.now();
        raise_watermark(std::min(answer.offsets.high_watermark, written_end_));
        if (const std::int64_t start = std::min(answer.offsets.start, high_watermark_);
            start > state_.start_offset && !co_await delete_before(start)) {
            co_return fail(error_kind::io, "the log's start cannot be moved");
        }
    }
    co_return {};
}

task<result<>> partition::append_copies(shared_bytes records) {
    const std::int32_t epoch = leader_epoch();
    CO_TRY_ASSIGN(std::vector<stored_batch> batches, sound_batches(records, epoch));
    if (batches.empty()) {
        co_return {};
    }
    if (const std::int64_t first = batches.front().header.base_offset; first < written_end_) {
        // The leader's log begins inside this batch. Batches stay whole, so this log must begin with it.
        if (state_.start_offset < written_end_) {
            co_return co_await cut_back_to(first);
        }
        CO_TRY(co_await reshape(
            [first, now = now_ms()](segment_log& log) { return log.restart_at(first, now); }));
        if (leader_epoch() != epoch || !next_fetch()) {
            co_return {};
        }
    }
    for (stored_batch& batch : batches) {
        enqueue(std::move(batch), topic_->config.sync_acks_all);
    }
    const std::int64_t end = state_.end_offset;
    co_await drain();
    co_return written_end_ >= end ? result<>{} : fail(error_kind::io, "the copies cannot be written");
}

task<result<>> partition::cut_back_to(std::int64_t offset) {
    if (offset < high_watermark_) {
        log::warning(
            "{}: the leader lacks committed records, after an unclean election or a power cut without "
            "syncs. Offsets {} to {} are lost.",
            name().text(), offset, high_watermark_ - 1);
    } else {
        log::info("{}: cutting offsets {} to {}, which were never committed", name().text(), offset,
                  written_end_ - 1);
    }
    return reshape(
        [offset, start = state_.start_offset, config = topic_->config, now = now_ms()](segment_log& log) {
            return offset <= start ? log.restart_at(offset, now) : log.truncate_to(offset, config, now);
        });
}

task<result<>> partition::reshape(std::function<result<>(segment_log&)> change) {
    // It must end even if the caller is cancelled, as when the leader changes.
    reshaping_ = true;
    tasks_.spawn(finish_reshaping(std::move(change)));
    while (reshaping_) {
        co_await reshaped_.wait();
    }
    co_return unavailable_ ? fail(error_kind::io, "{}", unavailable_->message) : result<>{};
}

task<> partition::finish_reshaping(std::function<result<>(segment_log&)> change) {
    result<log_summary> reshaped =
        co_await run_blocking(loop_, [log = log_, change = std::move(change)]() -> result<log_summary> {
            TRY(change(*log));
            return log->summary();
        });
    if (!unavailable_) {
        resume(std::move(reshaped), high_watermark_);
    }
    reshaping_ = false;
    reshaped_.notify_all();
    wake_all();
    take_role();
}

}  // namespace ferry::broker
