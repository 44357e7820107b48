#include "checkpoint/mirror_maker/formats.hpp"

#include <ranges>

#include <nlohmann/json.hpp>

#include "base/text/quantities.hpp"
#include "base/text/words.hpp"
#include "kafka/wire/writer.hpp"

namespace ferry::checkpoint::mirror_maker {
namespace {

using json = nlohmann::json;

constexpr std::int16_t value_version = 0;

template <class... Fields>
std::string encoded(const Fields&... fields) {
    kafka::wire::writer out{0, false};
    const auto put = [&out]<class Field>(const Field& field) {
        if constexpr (std::integral<Field>) {
            out.integer(field);
        } else {
            out.string(field);
        }
    };
    (put(fields), ...);
    return std::string{as_text(out.flatten().view())};
}

// Null for what is not JSON. A worker whose internal converter has schemas on wraps each value.
json payload_of(const std::optional<std::string>& text) {
    constexpr int depth_max = 8;
    const auto is_shallow = [](int depth, json::parse_event_t /*event*/, json& /*value*/) {
        return depth <= depth_max;
    };
    json value = json::parse(text.value_or("null"), is_shallow, false);
    if (value.is_object() && value.contains("payload")) {
        return value["payload"];
    }
    return value.is_discarded() ? json{} : value;
}

json member(const json& object, const char* name) {
    return object.is_object() && object.contains(name) ? object[name] : json{};
}

std::optional<std::int64_t> number_within(const json& value, std::int64_t end) {
    if (!value.is_number_unsigned() || value.get<std::uint64_t>() >= static_cast<std::uint64_t>(end)) {
        return std::nullopt;
    }
    return value.get<std::int64_t>();
}

}  // namespace

keyed_record heartbeat_record(std::string_view source_alias, std::string_view target_alias, wall_time now) {
    return {encoded(source_alias, target_alias), encoded(value_version, std::int64_t{to_millis(now)})};
}

keyed_record checkpoint_record(std::string_view group, const kafka::topic_partition& copy,
                               const group_checkpoint& offsets) {
    return {encoded(group, copy.topic, copy.partition),
            encoded(value_version, offsets.source_offset, offsets.target_offset, offsets.metadata)};
}

keyed_record progress_record(const progress_owner& owner, const saved_progress& progress) {
    // Java's HashMap happens to give these three in alphabetical order too.
    const json place{{"cluster", owner.source_alias},
                     {"partition", progress.source.partition},
                     {"topic", progress.source.topic}};
    return {
        json::array({owner.connector, place}).dump(-1, ' ', false, json::error_handler_t::replace),
        progress.last_copied.transform([](std::int64_t offset) { return json{{"offset", offset}}.dump(); })};
}

std::optional<saved_progress> read_progress(const progress_owner& owner, const keyed_record& record) {
    const json key = payload_of(record.key);
    if (!key.is_array() || key.size() != 2 || key[0] != owner.connector ||
        member(key[1], "cluster") != owner.source_alias) {
        return std::nullopt;
    }
    const json topic = member(key[1], "topic");
    const std::optional<std::int64_t> partition = number_within(member(key[1], "partition"), INT32_MAX);
    if (!topic.is_string() || !partition) {
        return std::nullopt;
    }
    return saved_progress{{topic.get<std::string>(), static_cast<std::int32_t>(*partition)},
                          number_within(member(payload_of(record.value), "offset"), INT64_MAX)};
}

// MurmurHash2, with Kafka's seed.
std::int32_t partition_for(std::string_view key, std::int32_t partitions) {
    constexpr std::uint32_t factor = 0x5bd1e995;
    const auto little_endian = [](std::string_view bytes) {
        std::uint32_t word = 0;
        for (const char each : bytes | std::views::reverse) {
            word = (word << 8U) | static_cast<std::uint8_t>(each);
        }
        return word;
    };
    std::uint32_t hash = 0x9747b28cU ^ static_cast<std::uint32_t>(key.size());
    for (; key.size() >= 4; key.remove_prefix(4)) {
        const std::uint32_t word = little_endian(key.substr(0, 4)) * factor;
        hash = (hash * factor) ^ ((word ^ (word >> 24U)) * factor);
    }
    if (!key.empty()) {
        hash = (hash ^ little_endian(key)) * factor;
    }
    hash = (hash ^ (hash >> 13U)) * factor;
    hash ^= hash >> 15U;
    return static_cast<std::int32_t>(hash & 0x7fffffffU) % partitions;
}

void task_assignment::apply(const keyed_record& record) {
    const std::string task_prefix = fmt::format("task-{}-", connector_);
    if (record.key == "connector-" + connector_ && !record.value) {
        by_task_.clear();
    } else if (record.key == "commit-" + connector_) {
        const auto count = number_within(member(payload_of(record.value), "tasks"), tasks_max);
        by_task_.erase(by_task_.lower_bound(count.value_or(tasks_max)), by_task_.end());
    } else if (record.key.starts_with(task_prefix)) {
        const result<std::int64_t> task = parse_integer(record.key.substr(task_prefix.size()));
        const json list = member(member(payload_of(record.value), "properties"), "task.assigned.partitions");
        if (!task || *task < 0 || *task >= tasks_max || !list.is_string()) {
            return;
        }
        std::set<std::string>& topics = by_task_[*task];
        topics.clear();
        for (const std::string& partition : comma_separated(list.get<std::string>())) {
            topics.insert(partition.substr(0, partition.rfind('-')));
        }
    }
}

std::set<std::string> task_assignment::topics() const {
    std::set<std::string> all;
    for (const auto& [task, topics] : by_task_) {
        all.insert(topics.begin(), topics.end());
    }
    return all;
}

}  // namespace ferry::checkpoint::mirror_maker
