#include "tests/simulation/scenario/clients/observer.hpp"

#include "kafka/client/acl_queries.hpp"
#include "kafka/client/topic_deletion.hpp"
#include "tests/simulation/scenario/clients/consumer.hpp"
#include "tests/simulation/scenario/clients/records.hpp"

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
        clusters_.try_emplace(region, scene.env(), scene.client_settings(region, "admin"));
    }
}

task<> observer::admit_applications(std::string region) {
    using kafka::acl_resource;
    std::vector<kafka::acl> rights;
    for (const auto kind : {acl_resource::topic, acl_resource::group, acl_resource::transactional_id}) {
        rights.push_back({.resource = kind, .name = "*", .principal = "User:app"});
    }
    while (stage_.script.has(trait::acls) &&
           (!co_await cluster(region).refresh({}) || !co_await kafka::create_acls(cluster(region), rights))) {
        co_await stage_.pause(50ms, 100ms);
    }
}

task<> observer::create_topic(std::string region) {
    replicator::new_topic wanted{.partitions = stage_.script.partitions};
    if (stage_.script.has(trait::compacted)) {
        wanted.configs = {
            {"cleanup.policy", "compact"}, {"min.cleanable.dirty.ratio", "0.01"}, {"segment.bytes", "2048"}};
    }
    if (stage_.script.has(trait::append_time)) {
        wanted.configs["message.timestamp.type"] = "LogAppendTime";
    }
    const auto admin = replicator::make_topic_admin(cluster(region));
    while (!co_await cluster(region).refresh_all() || cluster(region).view().topic(topic_name) == nullptr) {
        co_await admin->create({{topic_name, wanted}});
        co_await stage_.pause(50ms, 100ms);
    }
}

task<> observer::delete_topic(std::string region, std::string topic) {
    kafka::cluster& kafka = cluster(region);
    while (!co_await kafka.refresh_all() || kafka.view().topic(topic) == nullptr ||
           !co_await kafka::delete_topic(kafka, topic, kafka.view().topic(topic)->id)) {
        co_await stage_.pause(50ms, 100ms);
    }
}

task<> observer::alter_topic(std::string region, std::string topic, replicator::config_changes changes) {
    const auto admin = replicator::make_topic_admin(cluster(region));
    while (true) {
        const result<> altered = (co_await admin->alter({{topic, changes}})).at(topic);
        if (altered || kafka::code_of(altered.error()) == kafka::error_code::unknown_topic_or_partition) {
            co_return;
        }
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
        while ((co_await read_on(region, which)).value_or(-1) < end) {
            co_await stage_.pause(10ms, 50ms);
            std::ignore = co_await cluster(region).refresh({which.topic});
        }
    }
}

task<result<std::int64_t>> observer::read_on(std::string region, kafka::topic_partition which) {
    CO_TRY_ASSIGN(const std::int64_t start,
                  co_await kafka::list_offset(cluster(region), which, kafka::earliest_offset,
                                              kafka::isolation::read_committed));
    std::int64_t& position = positions_[region][which];
    CO_TRY_ASSIGN(records_read read,
                  co_await read_records(cluster(region), which, std::max(start, position)));
    for (event& record : read.records) {
        if (record.offset >= position) {  // Another call may have been quicker.
            record.kind = event_kind::stored;
            record.log = stage_.log_name(region, which, record.offset);
            stage_.note(std::move(record));
        }
    }
    position = std::max(position, read.next_offset);
    co_return position;
}

task<> observer::watch() {
    std::vector<flow_plan> flows = stage_.script.flows();
    if (!stage_.script.episodes.empty()) {
        flows.push_back({"west", "east"});
    }
    while (true) {
        co_await stage_.pause(100ms, 800ms);
        if (!flows.empty()) {
            std::ignore = co_await sample_lag(stage_.chance().one_of(flows).name());
        }
        std::ignore = co_await sample_offsets(stage_.chance().one_of(clusters_).first);
    }
}

void observer::note_gaps(const replicator::flow_status& status) {
    for (const replicator::incident& each : status.incidents) {
        // Only retention excuses a range. The other causes count as notice of a cut.
        const bool is_a_range = each.why == replicator::cause::retention;
        stage_.note_once({.kind = event_kind::gap,
                          .log = stage_.log_name(status.source.alias, {each.topic, each.partition}, -1),
                          .offset = each.first_offset,
                          .end = is_a_range ? each.end_offset : each.first_offset,
                          .what = std::string{name_of(each.why)}});
    }
}

task<result<>> observer::sample_lag(std::string flow) {
    const std::int64_t asked = stage_.now();
    CO_TRY_ASSIGN(const replicator::flow_status status, co_await stage_.status_of(std::move(flow)));
    note_gaps(status);
    if (status.partitions.empty() || stage_.script.has(fault_kind::clock_jump) ||
        stage_.script.change != upheaval::none) {
        co_return {};
    }
    const replicator::partition_status& sampled = stage_.chance().one_of(status.partitions);
    // Another instance's report does not know how long it took to arrive (docs/guarantees.md).
    if (sampled.lag_seconds && status.holds(sampled.lane) && stage_.leaders_are_settled_since(asked)) {
        const kafka::topic_partition copy{sampled.target_topic, sampled.partition};
        CO_TRY_ASSIGN(const std::int64_t end, co_await high_watermark(cluster(status.target.alias), copy));
        if (!stage_.leaders_are_settled_since(asked)) {
            co_return {};
        }
        const auto lag = static_cast<std::int64_t>(*sampled.lag_seconds * 1e6);
        stage_.note({.kind = event_kind::lag,
                     .began = std::max<std::int64_t>(asked - lag - lag_rounding_us, 1),
                     .log = stage_.log_name(status.source.alias, {sampled.topic, sampled.partition}),
                     .copy = stage_.log_name(status.target.alias, copy),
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
                     .log = stage_.log_name(region, which),
                     .offset = offset,
                     .end = stage_.leaders_are_settled_since(asked) ? end : -1});
    }
    co_return {};
}

}  // namespace ferry::simulation
