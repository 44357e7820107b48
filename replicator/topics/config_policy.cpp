#include "replicator/topics/config_policy.hpp"

#include <algorithm>
#include <array>

namespace ferry::replicator {
namespace {

constexpr auto no_time_limit = "9223372036854775807";
constexpr std::int32_t kafka_default_message_bytes = 1'048'588;

const config_values& records_kept_as_sent() {
    static const config_values values{{config_key::compression, "producer"},
                                      {config_key::timestamp_type, "CreateTime"}};
    return values;
}

// They decide which records a topic keeps, so they are copied even where they are the source's defaults.
bool decides_what_is_kept(std::string_view key) {
    constexpr std::array<std::string_view, 5> keys{config_key::cleanup_policy, config_key::retention_ms,
                                                   config_key::retention_bytes, "delete.retention.ms",
                                                   "min.compaction.lag.ms"};
    return std::ranges::find(keys, key) != keys.end();
}

// They describe a cluster's brokers and storage, or have a rule of their own here.
bool belongs_to_one_cluster(std::string_view key) {
    constexpr std::array<std::string_view, 13> starts{
        config_key::min_in_sync,
        config_key::unclean_election,
        config_key::max_message_bytes,
        "compression.",
        "message.timestamp.",
        "message.format.",
        "leader.replication.",
        "follower.replication.",
        "local.retention.",
        "remote.",
        "confluent.",
        "redpanda.",
        "internal.",
    };
    return std::ranges::any_of(starts, [&](std::string_view start) { return key.starts_with(start); });
}

// Old records must be accepted at a first start and after a long stop.
void open_timestamp_window(const topic_configs& target, config_values& values) {
    const bool has_split_keys = target.entries.contains(config_key::timestamp_before);
    if (has_split_keys) {
        values[config_key::timestamp_before] = no_time_limit;
        values[config_key::timestamp_after] = no_time_limit;
    }
    // Kafka 3.6 to 3.9 fall back on the older key. Kafka 4 has dropped it, so it is set only if needed.
    const auto older = target.text(config_key::timestamp_difference);
    if (older && (!has_split_keys || *older != no_time_limit)) {
        values[config_key::timestamp_difference] = no_time_limit;
    }
}

// A broker gives a value back in its own spelling: True as true, and 0.50 as 0.5.
std::string as_kafka_spells(std::string value) {
    if (value == "True" || value == "TRUE") {
        return "true";
    }
    if (value == "False" || value == "FALSE") {
        return "false";
    }
    if (value.contains('.') && value.find_first_not_of("0123456789.") == std::string::npos) {
        value.erase(value.find_last_not_of('0') + 1);
        value.resize(value.size() - (value.ends_with('.') ? 1 : 0));
    }
    return value;
}

bool same_setting(std::string_view key, const topic_configs& copy, const std::string& value) {
    if (key == config_key::cleanup_policy) {  // A list, in any order.
        return copy.has_policy("delete") == value.contains("delete") &&
               copy.has_policy("compact") == value.contains("compact");
    }
    return copy.text(key).transform(as_kafka_spells) == as_kafka_spells(value);
}

}  // namespace

config_policy::config_policy(const flow_settings& flow)
    : overrides_{flow.target_configs},
      keeps_following_{flow.sync_configs},
      takes_defaults_{flow.source_defaults} {
    // A reverse flow also lists the keys of target_configs, which nobody has checked as patterns.
    for (const std::string& text : flow.exclude_configs) {
        if (result<name_pattern> pattern = name_pattern::compile(text)) {
            excluded_.push_back(*std::move(pattern));
        }
    }
}

bool config_policy::is_excluded(std::string_view key) const {
    return first_match(excluded_, key) != nullptr;
}

bool config_policy::follows_source(std::string_view key) const {
    return !belongs_to_one_cluster(key) && !is_excluded(key) && !overrides_.contains(std::string{key});
}

config_values config_policy::wanted(const topic_configs* source, const topic_configs* target) const {
    config_values values = records_kept_as_sent();
    if (target != nullptr) {
        open_timestamp_window(*target, values);
    }
    if (source != nullptr) {
        for (const auto& [key, entry] : source->entries) {
            if (follows_source(key) &&
                (entry.set_on_topic || (takes_defaults_ && decides_what_is_kept(key)))) {
                values[key] = entry.value;
            }
        }
        const auto limit = target != nullptr ? target->max_message_bytes() : std::nullopt;
        if (const auto needed = source->max_message_bytes();
            needed > limit.value_or(kafka_default_message_bytes)) {
            values[config_key::max_message_bytes] = std::to_string(*needed);
        }
    }
    std::erase_if(values, [&](const auto& each) {
        return is_excluded(each.first) || (target != nullptr && !target->entries.contains(each.first));
    });
    for (const auto& [key, value] : overrides_) {
        values[key] = value;
    }
    return values;
}

config_values config_policy::for_new_copy(const topic_configs* source, const topic_configs* model) const {
    if (model == nullptr) {
        return wanted(source, nullptr);
    }
    // A limit that is set on the model says nothing of the one that a new topic would get.
    topic_configs defaults = *model;
    if (const auto limit = defaults.entries.find(config_key::max_message_bytes);
        limit != defaults.entries.end() && limit->second.set_on_topic) {
        limit->second.value = "0";
    }
    return wanted(source, &defaults);
}

config_values config_policy::essentials_of(config_values all) const {
    std::erase_if(all, [&](const auto& each) {
        return each.first != config_key::cleanup_policy && each.first != config_key::retention_ms &&
               !overrides_.contains(each.first);
    });
    return all;
}

config_changes config_policy::changes_for(const topic_configs* source, const topic_configs& copy) const {
    const config_values values = wanted(source, &copy);
    config_changes changes;
    for (const auto& [key, value] : values) {
        if (!same_setting(key, copy, value)) {
            changes[key] = value;
        }
    }
    for (const auto& [key, entry] : copy.entries) {
        const auto on_source = source != nullptr ? source->text(key) : std::nullopt;
        const bool left_over = entry.set_on_topic && follows_source(key) && !values.contains(key);
        if (left_over && on_source && *on_source != entry.value) {
            changes[key] = std::nullopt;
        }
    }
    if (!keeps_following_) {
        std::erase_if(changes, [this](const auto& each) { return follows_source(each.first); });
    }
    return changes;
}

std::vector<std::string> config_policy::unknown_to_target(const topic_configs& source,
                                                          const topic_configs& copy) const {
    std::vector<std::string> keys;
    for (const auto& [key, entry] : source.entries) {
        if (entry.set_on_topic && follows_source(key) && !copy.entries.contains(key)) {
            keys.push_back(key);
        }
    }
    return keys;
}

config_values record_altering(const topic_configs& copy) {
    config_values found;
    for (const auto& [key, harmless] : records_kept_as_sent()) {
        if (const auto value = copy.text(key); value && *value != harmless) {
            found[key] = *value;
        }
    }
    return found;
}

}  // namespace ferry::replicator
