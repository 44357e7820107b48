#include "tests/simulation/scenario/clients/consumer.hpp"

#include "tests/simulation/scenario/clients/records.hpp"

namespace ferry::simulation {
namespace {

constexpr const char* consumer_name = "consumer";

}  // namespace

task<result<kafka::by_partition<std::int64_t>>> committed_offsets(kafka::cluster& kafka) {
    CO_TRY(co_await kafka.refresh_all());
    auto groups = co_await kafka::fetch_group_offsets(kafka, {group_name});
    CO_TRY_ASSIGN(kafka::group_offsets committed, groups.at(group_name));
    kafka::by_partition<std::int64_t> offsets;
    for (const kafka::topic_partition& which : data_partitions(kafka)) {
        offsets[which] = committed[which].offset;
    }
    co_return offsets;
}

consumer::consumer(stage& scene, std::string region, bool is_exact)
    : stage_{scene},
      region_{std::move(region)},
      is_exact_{is_exact && scene.late_requests_under_way == 0},
      may_be_overwritten_{scene.faults_under_way > 0},
      kafka_{scene.applications_in(region_), scene.client_settings(region_, "app")},
      life_{kafka_.env().loop} {
    life_.spawn(run());
}

task<> consumer::run() {
    for (; !should_stop_; co_await rest()) {
        if (!co_await take_a_turn() && stage_.script.is_replicated()) {
            std::ignore = co_await kafka_.refresh_all();
        }
    }
    while (!positions_.empty() && !must_join() && !co_await commit()) {
        co_await rest();
    }
    if (seat_.is_taken()) {
        for (const auto& [which, position] : positions_) {
            allow_for_a_late_commit(which);
        }
        std::ignore = co_await seat_.leave();
    }
}

task<result<>> consumer::take_a_turn() {
    dice& chance = stage_.chance();
    if (must_join()) {
        positions_.clear();
        co_return co_await seat_.join();
    }
    if (seat_.is_taken()) {
        CO_TRY(co_await seat_.heartbeat());
    }
    if (positions_.empty() || chance.one_in(10)) {
        co_return co_await take_up_partitions();
    }
    if (chance.one_in(4)) {
        co_return co_await commit();
    }
    if (chance.one_in(50)) {
        positions_.clear();  // As after a restart.
    } else if (stage_.script.has(trait::rewinds) && chance.one_in(10)) {
        rewind();
    } else {
        co_return co_await poll(chance.one_of(positions_).first);
    }
    co_return {};
}

bool consumer::must_join() const {
    return stage_.script.has(trait::membership) && !seat_.is_taken();
}

void consumer::rewind() {
    auto& [which, position] = stage_.chance().one_of(positions_);
    position = std::max<std::int64_t>(position - stage_.chance().between(1, 20), 0);
    note_seek(which, position);
}

void consumer::note_seek(const kafka::topic_partition& which, std::int64_t offset) {
    // A log that was cut has two names.
    for (const std::string& log :
         std::set{stage_.log_name(region_, which, -1), stage_.log_name(region_, which)}) {
        stage_.note({.kind = event_kind::resume, .client = consumer_name, .log = log, .offset = offset});
    }
}

task<result<>> consumer::take_up_partitions() {
    const std::int64_t began = stage_.now();
    CO_TRY_ASSIGN(const auto offsets, co_await committed_offsets(kafka_));
    for (const auto& [which, offset] : offsets) {
        const bool is_new = positions_.try_emplace(which, std::max<std::int64_t>(offset, 0)).second;
        stage_.note({.kind = is_new ? event_kind::resume : event_kind::offset,
                     .began = began,
                     .client = consumer_name,
                     .group = group_name,
                     .log = stage_.log_name(region_, which),
                     .offset = offset,
                     .what = is_new && is_exact_ ? "exact" : ""});
        if (is_new) {
            note_seek(which, offset);
        }
        if (is_new && !seat_.is_taken()) {
            allow_for_a_late_commit(which);
        }
    }
    is_exact_ = false;
    may_be_overwritten_ = may_be_overwritten_ && seat_.is_taken();
    co_return {};
}

task<result<>> consumer::poll(kafka::topic_partition which) {
    std::int64_t& position = positions_.at(which);

    auto read = co_await read_records(kafka_, which, position);
    if (!read && kafka::code_of(read.error()) == kafka::error_code::offset_out_of_range) {
        CO_TRY_ASSIGN(position, co_await kafka::list_offset(kafka_, which, kafka::earliest_offset,
                                                            kafka::isolation::read_committed));
        note_seek(which, position);
    }
    CO_TRY(read);
    // It often stops inside a batch, where a translation is easiest to get wrong.
    if (!read->records.empty() && stage_.chance().one_in(2)) {
        read->records.resize(1 + stage_.chance().below(read->records.size()));
        read->next_offset = read->records.back().offset + 1;
    }
    for (event& record : read->records) {
        record.kind = event_kind::poll;
        record.client = consumer_name;
        record.group = group_name;
        record.log = stage_.log_name(region_, which, record.offset);
        stage_.note(std::move(record));
    }
    position = read->next_offset;
    co_return {};
}

task<result<>> consumer::commit() {
    commit_began_ = stage_.now();
    result<> committed = co_await seat_.commit(positions_);
    note_commit(committed ? call_outcome::ok : call_outcome::unknown);
    co_return committed;
}

void consumer::note_commit(call_outcome outcome) {
    if (!commit_began_) {
        return;
    }
    for (const auto& [which, position] : positions_) {
        stage_.note({.kind = event_kind::commit,
                     .began = *commit_began_,
                     .outcome = outcome,
                     .group = group_name,
                     .log = stage_.log_name(region_, which),
                     .offset = position});
    }
    commit_began_.reset();
}

// One of ferry's may still be on its way, and only members keep that out (docs/offsets.md).
void consumer::allow_for_a_late_commit(const kafka::topic_partition& which) {
    if (may_be_overwritten_) {
        stage_.note({.kind = event_kind::commit,
                     .outcome = call_outcome::unknown,
                     .client = "ferry",
                     .group = group_name,
                     .log = stage_.log_name(region_, which),
                     .offset = 0});
    }
}

suspension consumer::rest() {
    return kafka_.env().loop.sleep_for(stage_.chance().between(10ms, 200ms));
}

}  // namespace ferry::simulation
