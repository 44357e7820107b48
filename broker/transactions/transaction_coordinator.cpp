#include "broker/transactions/transaction_coordinator.hpp"

namespace ferry::broker {
namespace {

constexpr state_topic transaction_state_topic{transactions_topic, "transaction.state.log.num.partitions",
                                              "transaction.state.log.replication.factor",
                                              "transaction.state.log.segment.bytes"};

}  // namespace

transaction_coordinator::transaction_coordinator(const coordinator_context& context, marker_sender& markers)
    : context_{context},
      producer_ids_{context.loop, context.cluster},
      shards_{context, transaction_state_topic,
              [context, &markers](const topic_partition& where, std::int32_t epoch) {
                  return std::make_shared<transaction_shard>(context, markers, where, epoch);
              }} {}

task<outcome<std::shared_ptr<transaction_shard>>> transaction_coordinator::shard_of(const std::string& id) {
    if (id.empty()) {
        co_return refuse(error_code::invalid_request);
    }
    CO_TRY_ASSIGN(const std::shared_ptr<shard> found, co_await shards_.find(id));
    co_return std::static_pointer_cast<transaction_shard>(found);
}

template <class T, class Rule>
task<outcome<T>> transaction_coordinator::change(const std::string& id, unknown_id policy, Rule rule) {
    CO_TRY_ASSIGN(const std::shared_ptr<transaction_shard> home, co_await shard_of(id));
    const instant deadline = context_.loop.now() + marker_patience;
    for (std::int64_t fresh_id = -1;;) {
        co_await home->wait_while_ending(id, deadline);
        const transaction* known = home->find(id);
        if (known == nullptr && policy == unknown_id::refuse) {
            CO_TRY(co_await home->writer().settle());
            co_return refuse(error_code::invalid_producer_id_mapping);
        }
        transaction state = known == nullptr ? transaction{} : *known;
        if (state.needs_fresh_id() && fresh_id < 0) {
            CO_TRY_ASSIGN(fresh_id, co_await producer_ids_.take());
            continue;  // The state may have changed meanwhile.
        }
        const outcome<T> answer = rule(state, fresh_id);
        home->store(id, std::move(state));
        CO_TRY(co_await home->writer().settle());
        if (code_of(answer) != error_code::concurrent_transactions || context_.loop.now() >= deadline) {
            co_return answer;
        }
    }
}

task<outcome<producer_identity>> transaction_coordinator::new_producer() {
    CO_TRY_ASSIGN(const std::int64_t id, co_await producer_ids_.take());
    co_return producer_identity{id, 0};
}

task<outcome<producer_identity>> transaction_coordinator::init(const std::string& id, init_request request) {
    const std::chrono::milliseconds longest{context_.configs.number("transaction.max.timeout.ms")};
    if (!id.empty() && (request.timeout <= 0ms || request.timeout > longest)) {
        co_return refuse(error_code::invalid_transaction_timeout);
    }
    co_return co_await change<producer_identity>(
        id, unknown_id::create, [&](transaction& state, std::int64_t fresh_id) {
            return state.init(request, fresh_id, context_.loop.wall_now());
        });
}

task<outcome<>> transaction_coordinator::add(const std::string& id, producer_identity sender,
                                             std::span<const topic_partition> partitions) {
    return change<void>(id, unknown_id::refuse, [this, sender, partitions](transaction& state, std::int64_t) {
        return state.add(sender, partitions, context_.loop.wall_now());
    });
}

task<outcome<producer_identity>> transaction_coordinator::end(const std::string& id, end_request request) {
    return change<producer_identity>(id, unknown_id::refuse,
                                     [this, request](transaction& state, std::int64_t fresh_id) {
                                         return state.end(request, fresh_id, context_.loop.wall_now());
                                     });
}

task<error_code> transaction_coordinator::admit(transactional_write write) {
    const producer_identity sender{write.producer_id, write.producer_epoch};
    if (write.add_partition) {
        co_return code_of(co_await add(write.transactional_id, sender, {&write.partition, 1}));
    }
    const auto home = co_await shard_of(write.transactional_id);
    if (!home) {
        co_return home.error().code;
    }
    // Not through change(): a copy of the state for each of its partitions would cost their number squared.
    co_await (*home)->wait_while_ending(write.transactional_id, context_.loop.now() + marker_patience);
    const transaction* state = (*home)->find(write.transactional_id);
    const error_code verdict = state == nullptr ? error_code::invalid_producer_id_mapping
                                                : code_of(state->verify(sender, write.partition));
    co_return co_await (*home)->writer().settle() ? verdict : error_code::not_coordinator;
}

task<outcome<transaction>> transaction_coordinator::describe(const std::string& id) {
    CO_TRY_ASSIGN(const std::shared_ptr<transaction_shard> home, co_await shard_of(id));
    const transaction* known = home->find(id);
    const outcome<transaction> answer =
        known == nullptr ? refuse(error_code::transactional_id_not_found) : outcome<transaction>{*known};
    CO_TRY(co_await home->writer().settle());
    co_return answer;
}

task<outcome<>> transaction_coordinator::for_each(
    std::function<void(const std::string& id, const transaction&)> visit) {
    CO_TRY_ASSIGN(const std::vector<std::shared_ptr<shard>> all, co_await shards_.find_all());
    for (const std::shared_ptr<shard>& each : all) {
        for (const auto& [id, state] : static_cast<const transaction_shard&>(*each).transactions()) {
            visit(id, state);
        }
        CO_TRY(co_await each->writer().settle());
    }
    co_return {};
}

}  // namespace ferry::broker
