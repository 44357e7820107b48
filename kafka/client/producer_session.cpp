#include "kafka/client/producer_session.hpp"

#include "base/async/backoff.hpp"
#include "kafka/wire/add_partitions_to_txn.hpp"
#include "kafka/wire/end_txn.hpp"
#include "kafka/wire/init_producer_id.hpp"

namespace ferry::kafka {
namespace {

// How long a dead producer's transaction can hold back read_committed readers, if no successor comes.
constexpr duration transaction_timeout = 45s;
// After this long the caller hears of the delay, so that it can report it.
constexpr duration coordinator_patience = 3s;

// Repeats a request for as long as the coordinator says that it has not acted on it.
template <class Attempt>
auto while_not_ready(environment& env, Attempt attempt) -> decltype(attempt()) {
    const instant deadline = env.loop.now() + coordinator_patience;
    backoff pauses{2ms, 100ms};
    while (true) {
        auto outcome = co_await attempt();
        if (outcome || !is_retriable(code_of(outcome.error())) || env.loop.now() >= deadline) {
            co_return outcome;
        }
        co_await env.loop.sleep_for(pauses.next(env.random));
    }
}

}  // namespace

bool is_fenced(const error& failure) {
    return code_of(failure) == error_code::invalid_producer_epoch ||
           code_of(failure) == error_code::producer_fenced;
}

coordinator_key producer_session::coordinator() const {
    return {coordinator_kind::transaction, *transactional_id_};
}

result<> producer_session::check_coordinator(error_code code) {
    if (transactional_id_ &&
        (code == error_code::not_coordinator || code == error_code::coordinator_not_available)) {
        kafka_.forget_coordinator(coordinator());
    }
    return check(code);
}

task<result<>> producer_session::begin_epoch() {
    // An idempotent producer raises its own epoch (KIP-360), which keeps its id.
    if (!transactional_id_ && id_ >= 0 && epoch_ < INT16_MAX - 1) {
        ++epoch_;
        co_return {};
    }
    co_return co_await while_not_ready(kafka_.env(), [this] { return ask_for_epoch(); });
}

task<result<>> producer_session::ask_for_epoch() {
    const wire::init_producer_id::request request{
        .transactional_id = transactional_id_,
        .transaction_timeout_ms = static_cast<std::int32_t>(to_millis(transaction_timeout)),
    };
    auto call = transactional_id_ ? kafka_.ask_coordinator(coordinator(), request) : kafka_.ask_any(request);
    CO_TRY_ASSIGN(const auto reply, co_await call);
    CO_TRY(check_coordinator(reply.error_code));
    id_ = reply.producer_id;
    epoch_ = reply.producer_epoch;
    co_return {};
}

task<result<by_partition<error>>> producer_session::add(std::vector<topic_partition> partitions) {
    if (!transactional_id_ || partitions.empty()) {
        co_return by_partition<error>{};
    }
    co_return co_await while_not_ready(kafka_.env(), [&] { return ask_to_add(partitions); });
}

task<result<by_partition<error>>> producer_session::ask_to_add(
    const std::vector<topic_partition>& partitions) {
    wire::add_partitions_to_txn::request request{*transactional_id_, id_, epoch_};
    by_partition<error_code> verdicts;
    for (const topic_partition& which : partitions) {
        verdicts[which] = error_code::unknown_server_error;
    }
    for (const auto& [which, verdict] : verdicts) {
        entry_for(request.topics, which.topic, &wire::add_partitions_to_txn::request_topic::name)
            .partitions.push_back(which.partition);
    }
    CO_TRY_ASSIGN(const auto reply, co_await kafka_.ask_coordinator(coordinator(), std::move(request)));
    for (const auto& topic : reply.results_by_topic) {
        for (const auto& partition : topic.results_by_partition) {
            if (const auto asked = verdicts.find({topic.name, partition.partition_index});
                asked != verdicts.end()) {
                asked->second = partition.partition_error_code;
            }
        }
    }

    by_partition<error> to_blame;
    for (const auto& [which, code] : verdicts) {
        if (code == error_code::topic_authorization_failed ||
            code == error_code::unknown_topic_or_partition) {
            to_blame.emplace(which, to_error(code));
        }
    }
    if (to_blame.empty()) {
        for (const auto& [which, code] : verdicts) {
            CO_TRY(check_coordinator(code));
        }
    }
    co_return to_blame;
}

task<result<>> producer_session::commit() {
    if (!transactional_id_) {
        co_return {};
    }
    const wire::end_txn::request request{*transactional_id_, id_, epoch_, true};
    CO_TRY_ASSIGN(const auto reply, co_await kafka_.ask_coordinator(coordinator(), request));
    co_return check_coordinator(reply.error_code);
}

}  // namespace ferry::kafka
