#include "broker/metadata/configuration.hpp"

#include <algorithm>

#include "base/invariant.hpp"

namespace ferry::broker {
namespace {

const config_definition& known_config(resource_kind kind, std::string_view name) {
    const config_definition* config = find_config(kind, name);
    INVARIANT(config != nullptr, "the code reads only configs that are in the catalog");
    return *config;
}

void add_layer(const config_map& values, std::string_view name, config_source source,
               std::vector<config_layer>& found) {
    if (const auto entry = values.find(name); entry != values.end()) {
        found.push_back({name, entry->second, source});
    }
}

}  // namespace

std::string_view configuration::text(std::string_view name) const {
    std::vector<config_layer> found;
    add_broker_layers(known_config(resource_kind::broker, name), found);
    return found.front().value;
}

std::string_view configuration::text(const config_resource& resource, std::string_view name) const {
    return layers(resource.kind, known_config(resource.kind, name), image_.configs_of(resource))
        .front()
        .value;
}

std::vector<config_layer> configuration::layers(resource_kind kind, const config_definition& config,
                                                const config_map& own) const {
    std::vector<config_layer> found;
    if (kind == resource_kind::broker) {
        add_broker_layers(config, found);
        return found;
    }
    add_layer(own, config.name, kind == resource_kind::topic ? config_source::topic : config_source::group,
              found);
    if (config.broker_name.empty()) {
        found.push_back({config.name, config.default_value, config_source::built_in});
    } else {
        add_broker_layers(known_config(resource_kind::broker, config.broker_name), found);
    }
    return found;
}

void configuration::add_broker_layers(const config_definition& config,
                                      std::vector<config_layer>& found) const {
    if (config.dynamic) {
        add_layer(image_.configs_of({resource_kind::broker, std::to_string(node_id_)}), config.name,
                  config_source::this_broker, found);
        add_layer(image_.configs_of({resource_kind::broker, ""}), config.name, config_source::all_brokers,
                  found);
    }
    add_layer(start_up_, config.name, config_source::start_up, found);
    found.push_back({config.name, config.default_value, config_source::built_in});
}

log_config configuration::for_topic(const std::string& topic) const {
    const config_resource resource{resource_kind::topic, topic};
    const auto whole = [&](std::string_view name) { return config_number(text(resource, name)); };
    const auto has = [&](std::string_view name, std::string_view word) {
        return std::ranges::count(config_list(text(resource, name)), word) > 0;
    };

    log_config config;
    config.segment_bytes = whole("segment.bytes");
    config.segment_ms = whole("segment.ms");
    config.index_interval_bytes = whole("index.interval.bytes");

    config.delete_old = has("cleanup.policy", "delete");
    config.retention_ms = whole("retention.ms");
    config.retention_bytes = whole("retention.bytes");

    config.compact = has("cleanup.policy", "compact");
    config.dirty_ratio_min = config_real(text(resource, "min.cleanable.dirty.ratio"));
    config.delete_retention_ms = whole("delete.retention.ms");
    config.compaction_lag_min_ms = whole("min.compaction.lag.ms");
    config.compaction_lag_max_ms = whole("max.compaction.lag.ms");

    config.batch_bytes_max = whole("max.message.bytes");
    const std::string codec = config_list(text(resource, "compression.type")).front();
    config.codec = kafka::compression_named(codec == "uncompressed" ? "none" : codec);
    config.log_append_time = has("message.timestamp.type", "LogAppendTime");
    config.timestamp_before_max_ms = whole("message.timestamp.before.max.ms");
    config.timestamp_after_max_ms = whole("message.timestamp.after.max.ms");

    config.sync_acks_all = flag("log.sync.acks.all");
    config.flush_messages = whole("flush.messages");
    config.flush_ms = whole("flush.ms");
    return config;
}

}  // namespace ferry::broker
