#include "replicator/lane/partition_pipe.hpp"

#include <algorithm>

#include "base/invariant.hpp"
#include "base/planted_bugs.hpp"
#include "kafka/wire/error_code.hpp"

namespace ferry::replicator {
namespace {

enum class write_failure : std::uint8_t {
    content,   // The broker validated the batch, and did not append it.
    rights,    // It did not look at the batch.
    passing,   // It may have appended the batch.
    producer,  // It disagrees about the sequence, the epoch or the transaction.
    unknown,
};

write_failure classify(const error& why) {
    using enum kafka::error_code;
    switch (const kafka::error_code code = kafka::code_of(why)) {
        case message_too_large:
        case record_list_too_large:
        case invalid_record:
        case invalid_timestamp:
        case corrupt_message:
        case unsupported_compression_type:
        case policy_violation: return write_failure::content;
        case topic_authorization_failed: return write_failure::rights;
        case out_of_order_sequence_number:
        case duplicate_sequence_number:
        case unknown_producer_id:
        case invalid_producer_epoch:
        case producer_fenced:
        case invalid_txn_state:
        case invalid_producer_id_mapping:
        case transaction_abortable:
        case transactional_id_authorization_failed:
        case cluster_authorization_failed: return write_failure::producer;
        default: return kafka::is_retriable(code) ? write_failure::passing : write_failure::unknown;
    }
}

bool surely_not_stored(const error& why) {
    return classify(why) == write_failure::content || classify(why) == write_failure::rights ||
           kafka::code_of(why) == kafka::error_code::out_of_order_sequence_number;
}

}  // namespace

void partition_pipe::restart(const checkpoint::partition_record& record) {
    discard();
    if (record.position != queue_.position()) {
        isolate_until_ = {};
    }
    const source_offset position =
        is_planted(bug::save_progress_early) ? std::max(record.position, queue_.position()) : record.position;
    queue_.restart(position, record.source_epochs.empty() ? -1 : record.source_epochs.back().epoch);
    target_end_ = record.target_end;
    known_to_broker_ = false;
    first_expected_.reset();
    overlap_.reset();
}

void partition_pipe::begin_epoch() {
    in_flight_ = 0;
    written_.clear();
    acknowledged_sequence_ = 0;
    known_to_broker_ = false;
    haul_ = {};
    discard();
    if (treatment_) {
        treatment_->begin_at(0);
    }
}

bool partition_pipe::may_cut() const {
    return queue_.has_uncut() && !(treatment_ && treatment_->is_full());
}

bool partition_pipe::can_send() const {
    // A broker that does not know the producer takes any sequence, so it would append the batches behind a
    // refused one.
    const std::size_t window = known_to_broker_ && !isolating() ? batches_in_flight_max : 1;
    const bool has_batch = in_flight_ < written_.size() || !unsent_.empty() || may_cut();
    return has_batch && in_flight_ < window && failures_.empty();
}

result<std::optional<shared_bytes>> partition_pipe::send(kafka::reencoder& reencoder, std::size_t bytes_max,
                                                         kafka::producer_stamp producer) {
    if (in_flight_ < written_.size()) {
        return written_[in_flight_++].batch.bytes;
    }
    while (unsent_.empty()) {
        if (!may_cut()) {
            return std::nullopt;
        }
        kafka::batch_limits limits{.bytes_max = bytes_max};
        if (isolating()) {
            limits.records_max = isolating_records_max_;
        }
        if (treatment_ && treatment_->editor() != nullptr) {
            limits.codec = treatment_->editor()->codec();
        }
        TRY_ASSIGN(auto made, queue_.cut(reencoder, limits, isolating(), treatment_.get()));
        // What needs no copying is passed once all before it is acknowledged.
        if (made.empty() && written_.empty()) {
            queue_.release(queue_.cut_end());
        } else if (made.empty()) {
            written_.back().batch.source_end = queue_.cut_end();
        }
        std::ranges::move(made, std::back_inserter(unsent_));
    }
    const outgoing_batch& batch = written_.emplace_back(sent_batch{std::move(unsent_.front())}).batch;
    unsent_.pop_front();
    stamp_next(batch, producer);
    ++in_flight_;
    return batch.bytes;
}

void partition_pipe::stamp_next(const outgoing_batch& batch, kafka::producer_stamp producer) {
    producer.base_sequence = next_sequence_;
    next_sequence_ = kafka::sequence_after(next_sequence_, batch.record_count);
    kafka::restamp_batch(batch.bytes.writable(), producer);
}

std::optional<setback> partition_pipe::acknowledge(target_offset base) {
    INVARIANT(failures_.size() < in_flight_, "an answer came for no batch");
    if (!failures_.empty()) {
        return setback_of(setback::step::recover,
                          failures_.front().within("a batch overtook one that failed"));
    }
    if (base < target_end_) {
        overlap_ = base;
        return setback_of(
            setback::step::recover,
            {error_kind::refused, fmt::format("a batch landed at offset {}, where records up to {} "
                                              "had been copied before",
                                              base.value, target_end_.value)});
    }
    // An own transaction in which every batch was refused leaves a marker, so an inspection must decide.
    if (base > std::exchange(first_expected_, std::nullopt).value_or(base)) {
        return setback_of(setback::step::recover,
                          {error_kind::in_use, "the copy has grown since it was inspected"});
    }
    // The last commit's marker takes one offset.
    surprised_ = surprised_ || !known_to_broker_ || base > target_end_ + 1;
    known_to_broker_ = true;

    const outgoing_batch& batch = written_.front().batch;
    target_end_ = base;
    for (const kafka::offset_run& run : batch.runs) {
        checkpoint::append_run(haul_.progress.runs, {{run.first}, target_end_, run.count});
        target_end_ = target_end_ + run.count;
    }
    haul_.batches.push_back({batch.record_count, static_cast<std::int64_t>(batch.bytes.size()),
                             batch.max_timestamp, batch.reencoded});
    acknowledged_sequence_ = kafka::sequence_after(acknowledged_sequence_, batch.record_count);
    queue_.release(batch.source_end);
    written_.pop_front();
    --in_flight_;
    return std::nullopt;
}

std::optional<setback> partition_pipe::reject(const error& why) {
    INVARIANT(failures_.size() < in_flight_, "an answer came for no batch");
    failures_.push_back(why);
    if (failures_.size() < in_flight_) {
        return std::nullopt;
    }
    setback outcome = conclude_failure();
    failures_.clear();
    return outcome;
}

setback partition_pipe::conclude_failure() {
    const error& why = failures_.front();
    const write_failure kind = classify(why);
    in_flight_ = 0;
    if (kind == write_failure::passing) {
        for (sent_batch& sent : written_) {
            sent.maybe_stored = true;
        }
        return setback_of(setback::step::resend, why);
    }

    const outgoing_batch& refused = written_.front().batch;
    const bool stands_alone = kind == write_failure::rights || refused.record_count == 1;
    if (kind == write_failure::content || kind == write_failure::unknown) {
        isolate(refused);
    }
    if (kind == write_failure::producer || written_.front().maybe_stored ||
        !std::ranges::all_of(failures_, surely_not_stored)) {
        setback outcome = setback_of(setback::step::recover, why);
        outcome.blames_partition = kind != write_failure::producer && stands_alone;
        return outcome;
    }
    setback outcome = setback_of(stands_alone ? setback::step::halt : setback::step::split, why);
    take_back();
    if (stands_alone) {
        queue_.discard();
    }
    return outcome;
}

setback partition_pipe::setback_of(setback::step next, const error& why) const {
    const outgoing_batch& batch = written_.front().batch;
    return {.next = next,
            .why = why,
            .first_offset = {batch.runs.front().first},
            .batch_bytes = batch.bytes.size()};
}

// The broker does not always say which record it objects to, so the batch is halved until one is left.
void partition_pipe::isolate(const outgoing_batch& refused) {
    isolate_until_ = refused.source_end;
    isolating_records_max_ = (refused.record_count + 1) / 2;
}

void partition_pipe::take_back() {
    written_.clear();
    unsent_.clear();
    next_sequence_ = acknowledged_sequence_;
    queue_.uncut();
    if (treatment_) {
        treatment_->begin_at(queue_.position().value);
    }
}

void partition_pipe::discard() {
    INVARIANT(written_.empty(), "a batch that may be on the target is being dropped");
    failures_.clear();
    take_back();
    queue_.discard();
}

haul partition_pipe::take_haul() {
    haul_.progress.position = queue_.position();
    haul_.progress.source_epochs = queue_.take_passed_epochs();
    return std::exchange(haul_, {});
}

}  // namespace ferry::replicator
