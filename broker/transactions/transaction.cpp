#include "broker/transactions/transaction.hpp"

#include <utility>

#include "base/invariant.hpp"

namespace ferry::broker {
namespace {

// The very last epoch is kept for the markers that fence the one before it.
constexpr std::int16_t last_usable_epoch = INT16_MAX - 1;

transaction_phase completed_phase(bool commit) {
    return commit ? transaction_phase::complete_commit : transaction_phase::complete_abort;
}

transaction_phase prepared_phase(bool commit) {
    return commit ? transaction_phase::prepare_commit : transaction_phase::prepare_abort;
}

}  // namespace

std::string_view name_of(transaction_phase phase) {
    switch (phase) {
        case transaction_phase::empty: return "Empty";
        case transaction_phase::ongoing: return "Ongoing";
        case transaction_phase::prepare_commit: return "PrepareCommit";
        case transaction_phase::prepare_abort: return "PrepareAbort";
        case transaction_phase::complete_commit: return "CompleteCommit";
        case transaction_phase::complete_abort: return "CompleteAbort";
    }
    std::unreachable();
}

bool transaction::needs_fresh_id() const {
    return producer.id < 0 || producer.epoch >= last_usable_epoch;
}

outcome<> transaction::check_sender(producer_identity sender) const {
    if (sender.id != producer.id) {
        return refuse(error_code::invalid_producer_id_mapping);
    }
    if (sender.epoch != producer.epoch || sender.epoch > last_usable_epoch) {
        return refuse(error_code::producer_fenced);
    }
    if (is_ending()) {
        return refuse(error_code::concurrent_transactions);
    }
    return {};
}

bool transaction::was_just_replaced(producer_identity sender) const {
    return sender == producer_identity{previous_producer_id, last_usable_epoch} && producer.epoch == 0;
}

outcome<producer_identity> transaction::init(const init_request& request, std::int64_t fresh_id,
                                             wall_time now) {
    const bool takes_over = !request.current || producer.id < 0;
    const bool is_current = takes_over || *request.current == producer;
    const bool missed_last_change =
        !is_current && last_epoch >= 0 && request.current->epoch == last_epoch &&
        (request.current->id == producer.id || was_just_replaced(*request.current));
    if (!is_current && (!missed_last_change || phase == transaction_phase::ongoing)) {
        return refuse(error_code::producer_fenced);
    }
    if (phase == transaction_phase::ongoing) {
        fence(now);
    }
    if (is_ending()) {
        return refuse(error_code::concurrent_transactions);
    }

    if (is_current || producer.epoch > last_usable_epoch) {
        last_epoch = takes_over ? std::int16_t{-1} : request.current->epoch;
        if (needs_fresh_id()) {
            previous_producer_id = std::exchange(producer, {fresh_id, 0}).id;
        } else {
            ++producer.epoch;
        }
    }
    timeout = request.timeout;
    phase = transaction_phase::empty;
    started.reset();
    updated = now;
    return producer;
}

outcome<> transaction::add(producer_identity sender, std::span<const topic_partition> added, wall_time now) {
    TRY(check_sender(sender));
    if (phase != transaction_phase::ongoing) {
        phase = transaction_phase::ongoing;
        started = updated = now;
    }
    for (const topic_partition& partition : added) {
        if (partitions.insert(partition).second) {
            updated = now;
        }
    }
    return {};
}

outcome<> transaction::verify(producer_identity sender, const topic_partition& partition) const {
    TRY(check_sender(sender));
    if (!partitions.contains(partition)) {
        return refuse(error_code::transaction_abortable);
    }
    return {};
}

outcome<producer_identity> transaction::end(const end_request& request, std::int64_t fresh_id,
                                            wall_time now) {
    if (request.protocol == transaction_protocol::epoch_per_session) {
        return end_keeping_epoch(request, now);
    }
    return end_raising_epoch(request, fresh_id, now);
}

outcome<producer_identity> transaction::end_keeping_epoch(const end_request& request, wall_time now) {
    if (request.producer == producer && phase == prepared_phase(!request.commit)) {
        return refuse(error_code::invalid_txn_state);
    }
    TRY(check_sender(request.producer));
    if (phase == transaction_phase::ongoing) {
        protocol = request.protocol;
        prepare(request.commit, now);
    } else if (phase != completed_phase(request.commit)) {
        return refuse(error_code::invalid_txn_state);
    }
    return producer;
}

outcome<producer_identity> transaction::end_raising_epoch(const end_request& request, std::int64_t fresh_id,
                                                          wall_time now) {
    const bool has_ended = phase != transaction_phase::empty && phase != transaction_phase::ongoing;
    const bool one_behind =
        request.producer.id == producer.id && request.producer.epoch + 1 == producer.epoch;
    if (has_ended && (one_behind || was_just_replaced(request.producer))) {
        if (phase == prepared_phase(request.commit)) {
            return refuse(error_code::concurrent_transactions);
        }
        if (phase != completed_phase(request.commit)) {
            return refuse(error_code::invalid_txn_state);
        }
        return producer;
    }
    TRY(check_sender(request.producer));
    // A producer may abort without knowing whether any of its writes arrived.
    if (request.commit && phase != transaction_phase::ongoing) {
        return refuse(error_code::invalid_txn_state);
    }
    if (phase != transaction_phase::ongoing) {
        started = now;
    }
    next_producer_id = needs_fresh_id() ? fresh_id : -1;
    protocol = request.protocol;
    last_epoch = producer.epoch++;
    prepare(request.commit, now);
    return next_producer_id < 0 ? producer : producer_identity{next_producer_id, 0};
}

void transaction::prepare(bool commit, wall_time now) {
    phase = prepared_phase(commit);
    updated = now;
}

void transaction::fence(wall_time now) {
    INVARIANT(phase == transaction_phase::ongoing, "only an open transaction is fenced");
    last_epoch = producer.epoch++;
    prepare(false, now);
}

void transaction::complete(wall_time now) {
    INVARIANT(is_ending(), "only a prepared transaction is completed");
    phase = completed_phase(phase == transaction_phase::prepare_commit);
    partitions.clear();
    updated = now;
    if (next_producer_id >= 0) {
        previous_producer_id = std::exchange(producer, {std::exchange(next_producer_id, -1), 0}).id;
    }
}

}  // namespace ferry::broker
