#include "replicator/lane/target/dead_letter_writer.hpp"

#include "base/log.hpp"
#include "kafka/client/log_access.hpp"
#include "replicator/topics/topic_creation.hpp"

namespace ferry::replicator {
namespace {

constexpr std::size_t letter_batch_bytes = 256 * kib;
// For a topic that ferry creates for payloads. It is below a broker's limit for a request.
constexpr std::size_t payload_batch_bytes_max = 64 * mib;
constexpr duration search_interval = 2s;

}  // namespace

void dead_letter_writer::add(lane_partition& from, std::vector<dead_letter> letters) {
    if (!letters.empty()) {
        waiting_.emplace_back(&from, std::move(letters));
    }
}

task<> dead_letter_writer::watch_for_open_letters() {
    while (may_have_open_) {
        if (!co_await look_for_open_letters() || may_have_open_) {
            co_await lane_.loop().sleep_for(search_interval);
        }
    }
}

task<result<>> dead_letter_writer::look_for_open_letters() {
    const std::string& name = lane_.flow.dead_letters.topic;
    CO_TRY(co_await lane_.target.refresh({name}));
    if (const kafka::topic_view* topic = lane_.target.view().topic(name)) {
        CO_TRY(kafka::check(topic->problem));
    }
    // The two differ if the topic has got more partitions.
    const std::optional<checkpoint::letters_place> last = lane_.state().last_letters();
    const std::int32_t partitions = partition_count(lane_.target.view(), name);
    std::vector<kafka::topic_partition> places;
    for (std::int32_t number = 0; number < partitions; ++number) {
        if (number == lane_.index % partitions || (last && number == last->partition)) {
            places.push_back({name, number});
        }
    }
    const auto answers = co_await kafka::describe_producers(lane_.target, std::move(places));
    if (!may_have_open_) {
        co_return {};  // Another look was quicker, so what is open may be this epoch's.
    }
    for (const auto& [place, producers] : answers) {
        if (!producers && !kafka::is_withheld(producers.error())) {
            co_return fail(producers.error());
        }
        if (const auto open =
                producers ? open_transaction_of(lane_.producer.id(), *producers) : std::nullopt) {
            const bool is_journaled = last == checkpoint::letters_place{place.partition, {open->open_since}};
            found_open_ = {place, is_journaled ? leftover::to_commit : leftover::to_abort};
            lane_.work_arrived.notify_all();
            co_return {};
        }
    }
    may_have_open_ = false;
    co_return {};
}

task<result<checkpoint::letters_place>> dead_letter_writer::write() {
    first_written_.reset();
    const result<> written = co_await write_all();
    const auto done = std::exchange(waiting_, {});
    if (written) {
        co_return checkpoint::letters_place{place_.partition, *first_written_};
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
    if (may_have_open_) {
        CO_TRY(co_await look_for_open_letters());
    }
    if (may_have_open_) {
        co_return fail(error_kind::in_use, "earlier letters there have lost their marker");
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
        CO_TRY_ASSIGN(
            const std::int64_t offset,
            co_await kafka::append_batch(lane_.target, place_, bytes, lane_.producer.transactional_id()));
        first_written_ = first_written_.value_or(target_offset{offset});
    }
    co_return {};
}

}  // namespace ferry::replicator
