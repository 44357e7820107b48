#include "tests/simulation/scenario/observer.hpp"

#include "kafka/wire/create_topics.hpp"
#include "tests/simulation/scenario/consumer.hpp"
#include "tests/simulation/scenario/records.hpp"

namespace ferry::simulation {
namespace {

// Ferry keeps moments in whole milliseconds.
constexpr std::int64_t lag_rounding_us = 2000;

task<result<std::int64_t>> high_watermark(kafka::cluster& kafka, kafka::topic_partition which) {
    CO_TRY(co_await kafka.refresh({which.topic}));
    co_return co_await kafka::list_offset(kafka, which, kafka::latest_offset,
                                          kafka::isolation::read_uncommitted);
}

}  // namespace

observer::observer(stage& scene) : stage_{scene} {
    for (const std::string& region : scene.script.regions()) {
        clusters_.try_emplace(region, scene.env(), client_settings(region));
    }
}

task<> observer::create_topic(std::string region) {
    const kafka::wire::create_topics::request request{.topics = {{topic_name, stage_.script.partitions, 1}}};
    while (!co_await cluster(region).ask_controller(request)) {
        co_await stage_.pause(50ms, 100ms);
    }
}

task<std::int64_t> observer::end_of(std::string region, kafka::topic_partition which) {
    while (true) {
        if (const auto end = co_await high_watermark(cluster(region), which)) {
            co_return *end;
        }
        co_await stage_.pause(50ms, 200ms);
    }
}

task<> observer::read_everything(std::string region) {
    while (!co_await cluster(region).refresh_all()) {
        co_await stage_.pause(50ms, 200ms);
    }
    for (const kafka::topic_partition& which : data_partitions(cluster(region))) {
        const std::int64_t end = co_await end_of(region, which);
        for (std::int64_t position = -1; position < end; co_await stage_.pause(10ms, 50ms)) {
            std::ignore = co_await read_log(region, which, position);
        }
    }
}

task<result<>> observer::read_log(std::string region, kafka::topic_partition which, std::int64_t& position) {
    if (position < 0) {
        CO_TRY_ASSIGN(position, co_await kafka::list_offset(cluster(region), which, kafka::earliest_offset,
                                                            kafka::isolation::read_committed));
    }
    CO_TRY_ASSIGN(records_read read, co_await read_records(cluster(region), which, position));
    for (event& record : read.records) {
        record.kind = event_kind::stored;
        record.log = log_name(region, which);
        stage_.note(std::move(record));
    }
    position = read.next_offset;
    co_return {};
}

task<> observer::watch() {
    std::vector<flow_plan> flows = stage_.script.flows();
    if (!stage_.script.episodes.empty()) {
        flows.push_back({"west", "east"});
    }
    while (true) {
        co_await stage_.pause(100ms, 800ms);
        std::ignore = co_await sample_lag(stage_.chance().one_of(flows).name());
        std::ignore = co_await sample_offsets(stage_.chance().one_of(clusters_).first);
    }
}

void observer::note_gaps(const replicator::flow_status& status) {
    for (const replicator::incident& each : status.incidents) {
        if (each.why == replicator::cause::retention) {
            stage_.note_once({.kind = event_kind::gap,
                              .log = log_name(status.source.alias, {each.topic, each.partition}),
                              .offset = each.first_offset,
                              .end = each.end_offset});
        }
    }
}

task<result<>> observer::sample_lag(std::string flow) {
    const std::int64_t asked = stage_.now();
    CO_TRY_ASSIGN(const replicator::flow_status status, co_await stage_.status_of(std::move(flow)));
    note_gaps(status);
    if (status.partitions.empty() || stage_.script.has(fault_kind::clock_jump)) {
        co_return {};
    }
    const replicator::partition_status& sampled = stage_.chance().one_of(status.partitions);
    if (sampled.lag_seconds) {
        const kafka::topic_partition copy{sampled.target_topic, sampled.partition};
        CO_TRY_ASSIGN(const std::int64_t end, co_await high_watermark(cluster(status.target.alias), copy));
        const auto lag = static_cast<std::int64_t>(*sampled.lag_seconds * 1e6);
        stage_.note({.kind = event_kind::lag,
                     .began = std::max<std::int64_t>(asked - lag - lag_rounding_us, 1),
                     .log = log_name(status.source.alias, {sampled.topic, sampled.partition}),
                     .copy = log_name(status.target.alias, copy),
                     .end = end});
    }
    co_return {};
}

task<result<>> observer::sample_offsets(std::string region) {
    const std::int64_t asked = stage_.now();
    CO_TRY_ASSIGN(const auto offsets, co_await committed_offsets(cluster(region)));
    for (const auto& [which, offset] : offsets) {
        CO_TRY_ASSIGN(const std::int64_t end, co_await high_watermark(cluster(region), which));
        stage_.note({.kind = event_kind::offset,
                     .began = asked,
                     .group = group_name,
                     .log = log_name(region, which),
                     .offset = offset,
                     .end = end});
    }
    co_return {};
}

}  // namespace ferry::simulation
