#include "tests/simulation/scenario/clients/producer.hpp"

#include "kafka/wire/end_txn.hpp"
#include "tests/simulation/scenario/clients/records.hpp"

namespace ferry::simulation {
namespace {

bool is_a_fence(const error& why) {
    return kafka::code_of(why) == kafka::error_code::message_too_large ||
           kafka::code_of(why) == kafka::error_code::topic_authorization_failed;
}

}  // namespace

producer::producer(stage& scene, std::string region, std::string name, bool is_transactional)
    : stage_{scene},
      region_{std::move(region)},
      name_{std::move(name)},
      kafka_{scene.applications_in(region_), scene.client_settings(region_, "app")},
      session_{kafka_, is_transactional ? std::optional{name_} : std::nullopt},
      life_{kafka_.env().loop} {
    life_.spawn(run());
}

task<> producer::run() {
    for (bool is_in_doubt = true; is_in_doubt || !should_stop_; co_await rest(20ms, 400ms)) {
        if (is_in_doubt) {
            is_in_doubt = !co_await begin_epoch();
        } else if (session_.transactional_id()) {
            is_in_doubt = !co_await transact();
        } else {
            is_in_doubt = !co_await send(any_partition(), "");
        }
    }
}

task<result<>> producer::begin_epoch() {
    sequences_.clear();
    CO_TRY(co_await kafka_.refresh({topic_name}));
    co_return co_await session_.begin_epoch();
}

task<result<>> producer::transact() {
    const std::string transaction = fmt::format("{}-t{}", name_, ++transactions_);
    for (int left = stage_.chance().between(1, 3); left > 0; --left) {
        const std::int32_t partition = any_partition();
        CO_TRY(co_await session_.add({{topic_name, partition}}));
        CO_TRY(co_await send(partition, transaction));
        co_await rest(0ms, stage_.chance().one_in(20) ? 2s : 100ms);
    }
    if (stage_.chance().one_in(4)) {
        stage_.note({.kind = event_kind::end, .outcome = call_outcome::failed, .transaction = transaction});
        co_return co_await abort();
    }
    const std::int64_t began = stage_.now();
    result<> committed = co_await session_.commit();
    stage_.note({.kind = event_kind::end,
                 .began = began,
                 .outcome = committed ? call_outcome::ok : call_outcome::unknown,
                 .transaction = transaction});
    co_return committed;
}

task<result<>> producer::abort() {
    const kafka::wire::end_txn::request request{name_, session_.id(), session_.stamp(0).epoch, false};
    CO_TRY_ASSIGN(const auto reply,
                  co_await kafka_.ask_coordinator({kafka::coordinator_kind::transaction, name_}, request));
    if (reply.error_code == kafka::error_code::not_coordinator) {
        kafka_.forget_coordinator({kafka::coordinator_kind::transaction, name_});
    }
    co_return kafka::check(reply.error_code);
}

task<result<>> producer::send(std::int32_t partition, std::string transaction) {
    const kafka::topic_partition which{topic_name, partition};
    history sends(stage_.chance().between(1, 4), {.kind = event_kind::send,
                                                  .began = stage_.now(),
                                                  .client = name_,
                                                  .log = stage_.log_name(region_, which),
                                                  .transaction = std::move(transaction)});
    for (event& each : sends) {
        each.record = fmt::format("{}-{}", name_, ++records_);
    }
    const shared_bytes batch = make_batch(sends, session_.stamp(sequences_[partition]),
                                          kafka_.env().loop.wall_now(), stage_.script, stage_.chance());
    sequences_[partition] += static_cast<std::int32_t>(sends.size());

    auto offset = co_await kafka::append_batch(kafka_, which, batch, session_.transactional_id());
    // Only a first attempt can fail for certain.
    const bool is_refused = !offset && is_a_fence(offset.error());
    const bool leaders_move = stage_.script.is_replicated();
    for (int retries = leaders_move ? 12 : 4; !offset && !is_refused && retries > 0; --retries) {
        co_await rest(10ms, 500ms);
        if (leaders_move) {
            std::ignore = co_await kafka_.refresh({topic_name});
        }
        offset = co_await kafka::append_batch(kafka_, which, batch, session_.transactional_id());
    }
    for (std::int64_t index = 0; event & each : sends) {
        if (offset) {
            each.offset = *offset + index++;
        } else {
            each.outcome = is_refused ? call_outcome::failed : call_outcome::unknown;
        }
        stage_.note(std::move(each));
    }
    CO_TRY(offset);
    co_return {};
}

suspension producer::rest(duration least, duration most) {
    return kafka_.env().loop.sleep_for(stage_.chance().between(least, most));
}

}  // namespace ferry::simulation
