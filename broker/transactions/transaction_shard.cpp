#include "broker/transactions/transaction_shard.hpp"

#include "base/async/backoff.hpp"
#include "base/log.hpp"
#include "base/planted_bugs.hpp"
#include "broker/transactions/transaction_records.hpp"

namespace ferry::broker {

transaction_shard::transaction_shard(const coordinator_context& context, marker_sender& markers,
                                     topic_partition where, std::int32_t epoch)
    : shard{context, std::move(where)},
      context_{context},
      markers_{markers},
      epoch_{epoch},
      completed_{context.loop},
      alarm_{context.loop},
      background_{context.loop} {}

const transaction* transaction_shard::find(std::string_view id) const {
    const auto found = transactions_.find(id);
    return found == transactions_.end() ? nullptr : &found->second;
}

void transaction_shard::store(const std::string& id, transaction changed) {
    transaction& kept = transactions_[id];
    if (writer().closed() || kept == changed) {
        return;
    }
    kept = std::move(changed);
    const state_record record = transaction_record(id, kept);
    writer().append({&record, 1});
    follow_up(id, kept);
}

void transaction_shard::follow_up(const std::string& id, const transaction& state) {
    if (const std::optional<instant> deadline = deadline_of(state)) {
        alarm_.ring_by(*deadline);
    } else {
        background_.spawn(finish(id));
    }
}

// Nothing for one that is ending: that goes on until it has succeeded.
std::optional<instant> transaction_shard::deadline_of(const transaction& state) const {
    if (state.is_ending()) {
        return std::nullopt;
    }
    const std::chrono::milliseconds idle_max{context_.configs.number("transactional.id.expiration.ms")};
    const wall_time due = state.phase == transaction_phase::ongoing
                              ? state.started.value_or(state.updated) + state.timeout
                              : state.updated + idle_max;
    return context_.loop.now() + (due - context_.loop.wall_now());
}

task<> transaction_shard::wait_while_ending(std::string_view id, instant deadline) {
    do {
        const transaction* state = find(id);
        if (writer().closed() || state == nullptr || !state->is_ending()) {
            co_return;
        }
    } while (co_await completed_.wait_until(deadline));
}

task<> transaction_shard::finish(std::string id) {
    // No marker may exist before the decision is durable.
    if (!co_await writer().settle()) {
        co_return;
    }
    transaction ending = transactions_.at(id);
    const bool commit = ending.phase == transaction_phase::prepare_commit;
    const kafka::transaction_marker marker{
        .producer_id = ending.producer.id,
        .producer_epoch = ending.producer.epoch,
        .outcome = {commit ? kafka::control_type::commit : kafka::control_type::abort, epoch_}};
    task_group deliveries{context_.loop};
    for (const topic_partition& where : ending.partitions) {
        if (is_planted(bug::omit_marker) && where != *ending.partitions.begin()) {
            continue;
        }
        deliveries.spawn(deliver_marker(where, marker));
    }
    co_await deliveries.join();

    ending.complete(context_.loop.wall_now());
    store(id, std::move(ending));
    completed_.notify_all();
}

// A marker is never dropped while its partition exists: the id's next one would decide the old records.
task<> transaction_shard::deliver_marker(topic_partition where, kafka::transaction_marker marker) {
    backoff pauses{20ms, 1s};
    for (bool reported = false;
         context_.cluster.image().find_partition(where.topic, where.index) != nullptr;) {
        const error_code code = co_await markers_.send(where, marker);
        // With a newer epoch in the partition, a later marker has already ended the transaction there.
        if (code == error_code::none || code == error_code::invalid_producer_epoch) {
            co_return;
        }
        if (!std::exchange(reported, true)) {
            log::warning("{}: cannot end the transaction of producer {} yet, and will keep trying: {}",
                         where.text(), marker.producer_id, name_of(code));
        }
        // A newer coordinator has written there, so this shard is about to be closed.
        const bool superseded = code == error_code::transaction_coordinator_fenced;
        co_await context_.loop.sleep_for(superseded ? 1min : pauses.next(context_.random));
    }
}

task<> transaction_shard::enforce_deadlines() {
    while (true) {
        co_await alarm_.wait();
        for (auto next = transactions_.begin(); next != transactions_.end();) {
            const auto entry = next++;
            const auto& [id, state] = *entry;
            const instant deadline = deadline_of(state).value_or(instant::max());
            if (deadline > context_.loop.now()) {
                alarm_.ring_by(deadline);
            } else if (state.phase == transaction_phase::ongoing) {
                log::info("aborting the transaction of '{}': it has been open for over {} ms", id,
                          state.timeout.count());
                transaction fenced = state;
                fenced.fence(context_.loop.wall_now());
                store(id, std::move(fenced));
            } else {
                const state_record tombstone = transaction_tombstone(id);
                writer().append({&tombstone, 1});
                transactions_.erase(entry);
            }
        }
    }
}

result<> transaction_shard::replay(const kafka::batch_header& /*batch*/, const kafka::record_view& record) {
    TRY_ASSIGN(const std::string id, read_transactional_id(record.key.value_or(byte_view{})));
    if (record.value) {
        TRY_ASSIGN(transactions_[id], read_transaction(*record.value));
    } else {
        transactions_.erase(id);
    }
    return {};
}

void transaction_shard::start() {
    background_.spawn(enforce_deadlines());
    for (const auto& [id, state] : transactions_) {
        follow_up(id, state);
    }
}

void transaction_shard::stop() {
    background_.cancel();
    completed_.notify_all();
}

}  // namespace ferry::broker
