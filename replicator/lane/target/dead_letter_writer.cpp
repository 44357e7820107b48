#include "replicator/lane/target/dead_letter_writer.hpp"

#include "base/log.hpp"
#include "kafka/client/log_access.hpp"
#include "replicator/topics/topic_creation.hpp"

namespace ferry::replicator {
namespace {

constexpr std::size_t letter_batch_bytes = 256 * kib;
// For a topic that ferry creates for payloads. It is below a broker's limit for a request.
constexpr std::size_t payload_batch_bytes_max = 64 * mib;

}  // namespace

void dead_letter_writer::add(lane_partition& from, std::vector<dead_letter> letters) {
    if (!letters.empty()) {
        waiting_.emplace_back(&from, std::move(letters));
    }
}

task<result<kafka::topic_partition>> dead_letter_writer::write() {
    const result<> written = co_await write_all();
    const auto done = std::exchange(waiting_, {});
    if (written) {
        co_return place_;
    }
    const error why = written.error().within(lane_.flow.dead_letters.topic);
    for (const auto& [partition, letters] : done) {
        if (!may_pass(why) || why.kind == error_kind::denied || lane_.out_of_patience(*partition)) {
            lane_.halt_at_record(
                *partition, cause::record_refused, {letters.front().offset},
                fmt::format(
                    "The record at offset {} must go to the dead letters on {}, which fails: {}. This "
                    "partition is halted. Copying goes on once ferry can create and write that topic.",
                    letters.front().offset, lane_.flow.target.alias, why.message));
        }
    }
    co_return fail(why);
}

// They are kept until an operator deletes them.
task<result<>> dead_letter_writer::prepare_topic() {
    const std::string& name = lane_.flow.dead_letters.topic;
    const std::unique_ptr<topic_admin> admin = make_topic_admin(lane_.target);
    CO_TRY(co_await admin->refresh({name}));
    if (partition_count(admin->view(), name) == 0) {
        const config_values essentials{{config_key::cleanup_policy, "delete"},
                                       {config_key::retention_ms, "-1"}};
        config_values all = essentials;
        if (lane_.flow.dead_letters.has_payload) {
            all[config_key::max_message_bytes] = std::to_string(payload_batch_bytes_max);
        }
        const auto made =
            (co_await create_topics(*admin, {{name, {{1, lane_.flow.replication_factor, all}, essentials}}}))
                .at(name);
        CO_TRY(made || may_pass(made.error()) ? result<>{} : fail(made.error()));
        co_await await_partitions(lane_.loop(), *admin, {{name, 1}});
    }
    const std::int32_t partitions = partition_count(admin->view(), name);
    if (partitions == 0) {
        co_return fail(error_kind::unreachable, "it does not exist yet");
    }
    place_ = {name, lane_.index % partitions};
    const result<topic_configs> configs = (co_await admin->describe({name})).at(name);
    CO_TRY(configs || !may_pass(configs.error()) ? result<>{} : fail(configs.error()));
    batch_bytes_max_ = (configs ? configs->max_message_bytes() : std::nullopt).value_or(mib);
    co_return {};
}

task<result<>> dead_letter_writer::write_all() {
    if (batch_bytes_max_ == 0) {
        CO_TRY(co_await prepare_topic());
    }
    CO_TRY_ASSIGN(const auto to_blame, co_await lane_.producer.add({place_}));
    if (!to_blame.empty()) {
        co_return fail(to_blame.begin()->second);
    }
    kafka::batch_builder batch{lane_.codecs};
    batch.begin();
    for (auto& [partition, letters] : waiting_) {
        for (dead_letter& letter : letters) {
            if (batch.record_bytes() + letter.body.size() + dead_letter::overhead_bytes >
                std::min(letter_batch_bytes, batch_bytes_max_)) {
                CO_TRY(co_await send(batch));
            }
            letter.timestamp = to_millis(lane_.loop().wall_now());
            letter.append_to(batch, lane_.flow.source.alias, partition->source, batch_bytes_max_);
        }
        if (partition->dead_letters == 0) {
            log::warning(
                "{} {}: the record at offset {} goes to {}, since {}. Further ones are only counted.",
                lane_.flow.name, partition->source.text(), letters.front().offset, place_.topic,
                letters.front().explanation);
        }
    }
    co_return co_await send(batch);
}

task<result<>> dead_letter_writer::send(kafka::batch_builder& batch) {
    const std::int32_t count = batch.record_count();
    if (count > 0) {
        const shared_bytes bytes = batch.finish();
        kafka::restamp_batch(bytes.writable(), lane_.producer.stamp(sequence_));
        sequence_ = kafka::sequence_after(sequence_, count);
        CO_TRY(co_await kafka::append_batch(lane_.target, place_, bytes, lane_.producer.transactional_id()));
    }
    co_return {};
}

}  // namespace ferry::replicator
