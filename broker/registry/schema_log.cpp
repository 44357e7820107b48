#include "broker/registry/schema_log.hpp"

#include "kafka/client/leader_queries.hpp"
#include "kafka/client/log_access.hpp"
#include "kafka/records/batch_builder.hpp"
#include "kafka/records/record_reader.hpp"
#include "kafka/wire/create_topics.hpp"

namespace ferry::broker::registry {
namespace {

const kafka::topic_partition schemas_partition{"_schemas", 0};
constexpr std::string_view meant_offset_header = "ferry.offset";

json json_in(kafka::nullable_view bytes) {
    return bytes ? schemas::parse_json(as_text(*bytes)).value_or(json{}) : json{};
}

}  // namespace

// Compaction would keep a batch that has lost its race, in place of the one that counts.
task<result<>> schema_log::create_topic() {
    kafka::wire::create_topics::request request{.timeout_ms = kafka_.broker_timeout_ms()};
    request.topics.push_back({.name = schemas_partition.topic,
                              .num_partitions = 1,
                              .replication_factor = -1,
                              .configs = {{"cleanup.policy", "delete"},
                                          {"retention.ms", "-1"},
                                          {"retention.bytes", "-1"},
                                          {"max.message.bytes", std::to_string(batch_bytes_max)}}});
    CO_TRY_ASSIGN(const auto reply, co_await kafka_.ask_controller(std::move(request)));
    for (const auto& outcome : reply.topics) {
        CO_TRY(outcome.error_code == kafka::error_code::topic_already_exists
                   ? result<>{}
                   : kafka::check(outcome.error_code));
    }
    co_return co_await kafka_.refresh({schemas_partition.topic});
}

task<result<>> schema_log::find_leader() {
    CO_TRY(co_await kafka_.refresh({schemas_partition.topic}));
    if (kafka_.view().partition(schemas_partition) == nullptr && next_ == 0) {
        CO_TRY(co_await create_topic());
    }
    const kafka::topic_view* topic = kafka_.view().topic(schemas_partition.topic);
    if (topic == nullptr || (next_ > 0 && topic->id != topic_id_)) {
        co_return fail(error_kind::not_found,
                       "it is missing, or was replaced. If that lasts, restart the broker");
    }
    topic_id_ = topic->id;
    co_return {};
}

task<result<std::vector<change>>> schema_log::read_on() {
    CO_TRY(co_await find_leader());
    CO_TRY_ASSIGN(const std::int64_t end,
                  co_await kafka::list_offset(kafka_, schemas_partition, kafka::latest_offset,
                                              kafka::isolation::read_committed));
    std::vector<change> changes;
    kafka::record_reader reader{codecs_};
    std::int64_t next = next_;
    while (next < end) {
        CO_TRY_ASSIGN(const kafka::log_page page, co_await kafka::read_page(kafka_, schemas_partition, next));
        for (const kafka::batch_view& batch : page.batches) {
            CO_TRY(reader.open(batch));
            for (kafka::record_view record; reader.next(record);) {
                const std::vector<kafka::record_header> headers = record.headers();
                if (!headers.empty() && headers.front().key == meant_offset_header &&
                    as_text(headers.front().value.value_or(byte_view{})) ==
                        std::to_string(batch.base_offset)) {
                    changes.push_back({json_in(record.key), json_in(record.value)});
                }
            }
        }
        if (page.next_offset <= std::exchange(next, page.next_offset)) {
            co_return fail(error_kind::unreachable, "it cannot be read to its end");
        }
    }
    next_ = next;
    co_return changes;
}

task<result<bool>> schema_log::append(std::vector<change> changes) {
    const std::string meant = std::to_string(next_);
    const kafka::record_header header{meant_offset_header, as_bytes(meant)};
    kafka::batch_builder builder{codecs_};
    builder.begin();
    for (const change& each : changes) {
        const std::string key = schemas::text_of(each.key);
        const std::string value = schemas::text_of(each.value);
        builder.append(
            to_millis(kafka_.env().loop.wall_now()),
            {as_bytes(key), each.value.is_null() ? kafka::nullable_view{} : as_bytes(value), {&header, 1}});
    }
    CO_TRY_ASSIGN(const std::int64_t offset,
                  co_await kafka::append_batch(kafka_, schemas_partition, builder.finish()));
    co_return offset == next_;
}

}  // namespace ferry::broker::registry
