#include "replicator/config/flow_reader.hpp"

#include <algorithm>

#include "base/text/nearest.hpp"
#include "base/text/words.hpp"
#include "kafka/client/principal.hpp"
#include "replicator/config/names.hpp"
#include "replicator/config/transform_reader.hpp"
#include "replicator/selection/topic_selector.hpp"
#include "replicator/topics/config_policy.hpp"

namespace ferry::replicator {
namespace {

constexpr std::int32_t lanes_max = 64;

void read_cluster_alias(const config::node& at, const clusters_by_alias& clusters,
                        kafka::cluster_settings& into) {
    if (!at.required("name one of `clusters`").read(into.alias) || clusters.empty()) {
        return;
    }
    if (const auto found = clusters.find(into.alias); found != clusters.end()) {
        into = found->second;
        return;
    }
    std::vector<std::string> aliases;
    for (const auto& [alias, cluster] : clusters) {
        aliases.push_back(alias);
    }
    at.reject(fmt::format("\"{}\" is not in `clusters`; {}", into.alias, suggestion(into.alias, aliases)));
}

void read_name(const config::node& at, std::size_t length_max, std::string& into) {
    if (at.read(into)) {
        if (const result<> valid = check_name(into, length_max); !valid) {
            at.reject(valid.error().message);
        }
    }
}

bool looks_like_a_glob(std::string_view pattern) {
    return pattern.size() > 1 && pattern.ends_with('*') && !pattern.ends_with(".*") &&
           std::all_of(pattern.begin(), pattern.end() - 1, is_topic_character);
}

void read_selection(const config::node& item, flow_settings& flow, std::vector<std::string>& notices) {
    const config::node topics = item["topics"];
    read_patterns(topics.present() ? topics.required("the flow would copy nothing") : topics, flow.topics,
                  notices);
    read_patterns(item["exclude_topics"], flow.exclude_topics, notices);
    read_patterns(item["priority_topics"], flow.priority_topics, notices);
    item["every_route"].read(flow.every_route);
    item["sync_groups"].read(flow.sync_groups);
    item["commit_groups"].read(flow.commit_groups);
    read_patterns(item["groups"], flow.groups, notices);
    read_patterns(item["exclude_groups"], flow.exclude_groups, notices);
    read_patterns(item["writing_groups"], flow.writing_groups, notices);
    item["group_refresh_interval"].read(flow.group_refresh_interval, 1s, 24h);
    item["sync_acls"].read(flow.sync_acls);
    for (const kafka::cluster_settings* cluster : {&flow.source, &flow.target}) {
        // A denial that is meant for ferry on one side would otherwise lock it out of the other.
        if (flow.sync_acls && !kafka::principal_of(*cluster)) {
            item["sync_acls"].reject(
                fmt::format("ferry cannot tell which ACLs are its own; set `principal` for the cluster {}",
                            cluster->alias));
        }
    }
    read_patterns(item["exclude_principals"], flow.exclude_principals, notices);
}

void read_renames(const config::node& at, flow_settings& flow) {
    for (const config::node& item : at.items()) {
        rename_rule rule;
        const bool has_pattern = item["from"].required("a pattern for the source's names").read(rule.from);
        if (!item["to"].required("the new name, with \\1 for the pattern's first group").read(rule.to) ||
            !has_pattern) {
            continue;
        }
        if (const result<name_pattern> pattern = name_pattern::compile(rule.from); !pattern) {
            item["from"].reject(pattern.error().message);
        } else if (const result<> valid = pattern->check_replacement(rule.to); !valid) {
            item["to"].reject(valid.error().message);
        } else {
            flow.renames.push_back(std::move(rule));
        }
    }
}

start_position read_start(const config::node& at) {
    if (!at.is_map()) {
        start_position start;
        std::string word;
        const bool is_given = at.read(word);
        word = lower_case(trimmed(word));
        if (word == "mirrormaker2") {
            return start_after_mirror_maker{};
        }
        if (is_given && word != "earliest" && word != "latest") {
            at.reject(
                "must be earliest, latest, mirrormaker2, {time: 2025-03-01T08:30:00Z} or {group: NAME}");
        }
        return word == "latest" ? start_latest{} : start;
    }
    const config::node time = at["time"];
    const config::node group = at["group"];
    if (time.present() == group.present()) {
        at.reject("needs either `time` or `group`");
    }
    if (start_at_time start; time.read(start.time)) {
        return start;
    }
    start_at_group start;
    if (group.read(start.group) && (start.group.empty() || start.group.size() > INT16_MAX)) {
        group.reject("a group's name has 1 to 32767 bytes");
    }
    return start;
}

void read_separator(const config::node& at, std::string& into) {
    constexpr std::size_t length_max = 16;
    if (at.read(into) &&
        (into.empty() || into.size() > length_max || !std::ranges::all_of(into, is_topic_character))) {
        at.reject(
            fmt::format("use 1 to {} characters that a topic's name can have. For unchanged names, write "
                        "`naming: same`",
                        length_max));
    }
}

void read_mirror_maker(const config::node& at, flow_settings& flow) {
    mirror_maker_settings& into = flow.mirror_maker;
    const auto read_text = [&](const char* key, std::string& text) {
        if (at[key].read(text) && text.size() > INT16_MAX) {
            at[key].reject("has more than 32767 bytes");
        }
    };
    const auto read_topic = [&](const char* key, std::string& name) {
        if (at[key].read(name) && (name.empty() || name.size() > topic_name_length_max ||
                                   !std::ranges::all_of(name, is_topic_character))) {
            at[key].reject("is not a topic's name; use letters, digits, dots, dashes and underscores");
        }
    };
    into.source_alias = flow.source.alias;
    into.target_alias = flow.target.alias;
    read_text("source_alias", into.source_alias);
    read_text("target_alias", into.target_alias);
    read_text("connector", into.connector);
    read_text("worker_group", into.worker_group);
    read_topic("offsets_topic", into.offsets_topic);
    read_topic("config_topic", into.config_topic);
    at["heartbeats"].read(into.heartbeats);
    at["heartbeats_on_source"].read(into.heartbeats_on_source);
    at["copy_heartbeats"].read(into.copy_heartbeats);
    at["heartbeat_interval"].read(into.heartbeat_interval, 100ms, 24h);
    if (at["checkpoints"].read(into.checkpoints) && into.checkpoints && !flow.sync_groups) {
        at["checkpoints"].reject("needs `sync_groups`. To commit no offsets, write `commit_groups: false`");
    }
    read_topic("checkpoints_topic", into.checkpoints_topic);
    at["checkpoint_interval"].read(into.checkpoint_interval, 100ms, 24h);
}

void read_target_configs(const config::node& at, flow_settings& flow) {
    for (const config::node& entry : at.entries()) {
        std::string& value = flow.target_configs[entry.key()];
        if (!entry.read(value)) {
            continue;
        }
        if (entry.key().size() > INT16_MAX || value.size() > INT16_MAX) {
            entry.reject("a config's name and value have at most 32767 bytes each");
        } else if (!record_altering({{{entry.key(), {value}}}}).empty()) {
            entry.reject("the target would then alter the records; remove it");
        }
    }
}

void read_copy_settings(const config::node& item, flow_settings& flow, std::vector<std::string>& notices) {
    if (std::int16_t factor = 0; item["replication_factor"].read(factor, 1, INT16_MAX)) {
        flow.replication_factor = factor;
    }
    read_target_configs(item["target_configs"], flow);
    read_patterns(item["exclude_configs"], flow.exclude_configs, notices);
    item["sync_configs"].read(flow.sync_configs);
    item["source_defaults"].read(flow.source_defaults);
    item["follow_deleted_records"].read(flow.follow_deleted_records);
    item["follow_deleted_topics"].read(flow.follow_deleted_topics);

    std::int16_t in_sync = 0;
    for (const config::node& entry : item["target_configs"].entries()) {
        if (entry.key() == config_key::min_in_sync && entry.read(in_sync, 1, INT16_MAX) &&
            flow.replication_factor.value_or(in_sync) < in_sync) {
            entry.reject(
                fmt::format("{} is above replication_factor, which is {}; lower one or raise the other",
                            in_sync, *flow.replication_factor));
        }
    }
}

}  // namespace

void read_patterns(const config::node& at, std::vector<std::string>& into,
                   std::vector<std::string>& notices) {
    if (at.present()) {
        into.clear();
    }
    for (const config::node& item : at.items()) {
        std::string pattern;
        if (!item.read(pattern)) {
            continue;
        }
        if (const result<> valid = check_pattern(pattern); !valid) {
            item.reject(valid.error().message);
            continue;
        }
        if (looks_like_a_glob(pattern)) {
            notices.push_back(
                fmt::format("{}: in a regular expression, * only repeats the last character; "
                            "\"{}.*\" matches names that start that way",
                            item.place(), pattern.substr(0, pattern.size() - 1)));
        }
        into.push_back(std::move(pattern));
    }
}

flow_settings read_flow(const config::node& item, const clusters_by_alias& clusters, bool is_kept,
                        std::vector<std::string>& notices) {
    flow_settings flow;
    read_cluster_alias(item["from"], clusters, flow.source);
    read_cluster_alias(item["to"], clusters, flow.target);
    read_name(item["name"], flow_name_length_max, flow.name);
    read_selection(item, flow, notices);
    item["naming"].read_choice(flow.naming, {{"prefix", topic_naming::prefix}, {"same", topic_naming::same}});
    read_separator(item["separator"], flow.separator);
    read_renames(item["rename"], flow);
    flow.start = read_start(item["start"]);
    read_mirror_maker(item["mirrormaker2"], flow);
    item["delivery"].read_choice(flow.delivery, {{"exactly-once", delivery_mode::exactly_once},
                                                 {"at-least-once", delivery_mode::at_least_once}});
    item["on_gap"].read_choice(flow.on_gap, {{"continue", gap_policy::carry_on}, {"halt", gap_policy::halt}});

    item["lanes"].read(flow.lanes, 1, lanes_max);
    read_name(item["journal_topic"], topic_name_length_max, flow.journal_topic);
    item["source_journals"].read(flow.source_journals);
    item["memory"].read_size(flow.memory_bytes, 4 * mib, 64 * kib * mib);
    item["fetch_connections"].read(flow.fetch_connections, 2, 1024);
    item["commit_interval"].read(flow.commit_interval, 1ms, 10s);
    if (std::size_t limit = 0; item["bandwidth"].read_size(limit, 16 * kib, 1024 * kib * mib)) {
        flow.bandwidth = limit;
    }
    item["fence"].read_choice(
        flow.fence,
        {{"auto", fence_choice::automatic}, {"acl", fence_choice::acl}, {"size", fence_choice::size}});
    item["fence_hold"].read(flow.fence_hold, 0s, 24h);
    read_copy_settings(item, flow, notices);
    give_default_names(flow);
    read_transforms(is_kept ? item : item.unused(), flow, notices);
    return flow;
}

}  // namespace ferry::replicator
