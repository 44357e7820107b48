#include "tests/simulation/scenario/consumer.hpp"

#include "tests/simulation/scenario/records.hpp"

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
      is_exact_{is_exact},
      kafka_{scene.applications_in(region_), client_settings(region_)},
      life_{kafka_.env().loop} {
    life_.spawn(run());
}

task<> consumer::run() {
    dice& chance = stage_.chance();
    for (; !should_stop_; co_await rest()) {
        if (positions_.empty() || chance.one_in(10)) {
            std::ignore = co_await take_up_partitions();
        } else if (chance.one_in(4)) {
            std::ignore = co_await commit();
        } else if (chance.one_in(50)) {
            positions_.clear();  // As after a restart.
        } else {
            std::ignore = co_await poll(chance.one_of(positions_).first);
        }
    }
    while (!positions_.empty() && !co_await commit()) {
        co_await rest();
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
                     .log = log_name(region_, which),
                     .offset = offset,
                     .what = is_new && is_exact_ ? "exact" : ""});
    }
    co_return {};
}

task<result<>> consumer::poll(kafka::topic_partition which) {
    std::int64_t& position = positions_.at(which);
    const std::string log = log_name(region_, which);
    auto read = co_await read_records(kafka_, which, position);
    if (!read && kafka::code_of(read.error()) == kafka::error_code::offset_out_of_range) {
        CO_TRY_ASSIGN(position, co_await kafka::list_offset(kafka_, which, kafka::earliest_offset,
                                                            kafka::isolation::read_committed));
        stage_.note({.kind = event_kind::resume, .client = consumer_name, .log = log, .offset = position});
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
        record.log = log;
        stage_.note(std::move(record));
    }
    position = read->next_offset;
    co_return {};
}

task<result<>> consumer::commit() {
    kafka::group_offsets offsets;
    for (const auto& [which, position] : positions_) {
        offsets[which].offset = position;
    }
    const auto outcomes = co_await kafka::commit_group_offsets(kafka_, {{group_name, offsets}});
    for (const auto& [which, position] : positions_) {
        stage_.note({.kind = event_kind::commit,
                     .outcome = outcomes.at(group_name) ? call_outcome::ok : call_outcome::unknown,
                     .group = group_name,
                     .log = log_name(region_, which),
                     .offset = position});
    }
    co_return outcomes.at(group_name);
}

suspension consumer::rest() {
    return kafka_.env().loop.sleep_for(stage_.chance().between(10ms, 200ms));
}

}  // namespace ferry::simulation
