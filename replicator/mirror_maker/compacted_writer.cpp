#include "replicator/mirror_maker/compacted_writer.hpp"

#include "kafka/client/log_access.hpp"
#include "kafka/records/batch_builder.hpp"
#include "replicator/topics/topic_creation.hpp"

namespace ferry::replicator {
namespace {

using checkpoint::mirror_maker::keyed_record;

// Far below a broker's limit, also with a record of the longest names on top.
constexpr std::size_t keyed_batch_bytes = 256 * kib;

task<result<std::int32_t>> ensure_compacted(kafka::cluster& cluster, const compacted_topic& topic) {
    if (partition_count(cluster.view(), topic.name) == 0) {
        CO_TRY(co_await cluster.refresh({topic.name}));
    }
    if (cluster.view().topic(topic.name) == nullptr) {
        const std::unique_ptr<topic_admin> admin = make_topic_admin(cluster);
        const config_values compacted{{config_key::cleanup_policy, "compact"}};
        const auto made = co_await create_topics(
            *admin, {{topic.name, {{topic.partitions, topic.replication_factor, compacted}, compacted}}});
        if (const auto& outcome = made.at(topic.name); !outcome && !may_pass(outcome.error())) {
            co_return fail(outcome.error());
        }
        co_await await_partitions(cluster.env().loop, *admin, {{topic.name, 1}});
    }
    if (const kafka::topic_view* seen = cluster.view().topic(topic.name)) {
        CO_TRY(kafka::check(seen->problem));
    }
    const std::int32_t count = partition_count(cluster.view(), topic.name);
    co_return count > 0 ? result<std::int32_t>{count}
                        : fail(error_kind::timed_out, "it has no partitions yet");
}

task<result<>> append_keyed(kafka::cluster& cluster, kafka::topic_partition which,
                            std::span<const keyed_record> records) {
    kafka::codec_set codecs;
    kafka::batch_builder builder{codecs};
    while (!records.empty()) {
        for (builder.begin(); !records.empty() && builder.record_bytes() < keyed_batch_bytes;
             records = records.subspan(1)) {
            kafka::record_content content{.key = as_bytes(records.front().key)};
            if (const std::optional<std::string>& value = records.front().value) {
                content.value = as_bytes(*value);
            }
            builder.append(to_millis(cluster.env().loop.wall_now()), content);
        }
        CO_TRY(co_await kafka::append_batch(cluster, which, builder.finish()));
    }
    co_return {};
}

task<result<>> spread_keyed(kafka::cluster& cluster, const compacted_topic& topic,
                            std::vector<keyed_record> records) {
    CO_TRY_ASSIGN(const std::int32_t count, co_await ensure_compacted(cluster, topic));
    std::map<std::int32_t, std::vector<keyed_record>> shares;
    for (keyed_record& record : records) {
        const std::int32_t number =
            topic.partitions == 1 ? 0 : checkpoint::mirror_maker::partition_for(record.key, count);
        shares[number].push_back(std::move(record));
    }
    for (const auto& [number, share] : shares) {
        CO_TRY(co_await append_keyed(cluster, {topic.name, number}, share));
    }
    co_return {};
}

}  // namespace

task<result<>> write_compacted(kafka::cluster& cluster, compacted_topic topic,
                               std::vector<keyed_record> records) {
    const result<> written = co_await spread_keyed(cluster, topic, std::move(records));
    if (written) {
        co_return {};
    }
    std::ignore = co_await cluster.refresh({topic.name});  // For the next attempt.
    error why =
        written.error().within(fmt::format("{} cannot be written on {}", topic.name, cluster.alias()));
    if (kafka::code_of(why) == kafka::error_code::topic_authorization_failed &&
        !why.message.contains("Grant")) {
        why.message += ". Grant ferry Write on it";
    }
    co_return fail(std::move(why));
}

}  // namespace ferry::replicator
