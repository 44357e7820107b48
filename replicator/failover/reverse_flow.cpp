#include "replicator/failover/reverse_flow.hpp"

#include <algorithm>

#include "replicator/config/names.hpp"
#include "replicator/selection/topic_patterns.hpp"

namespace ferry::replicator {
namespace {

// A dot is the only character of a topic's name that means something in a pattern.
std::string as_pattern(std::string_view name) {
    std::string pattern;
    for (const char character : name) {
        pattern += character == '.' ? "\\." : std::string{character};
    }
    return pattern;
}

bool would_select(const flow_settings& flow, const opposite_flow& other, const std::string& topic) {
    return other.naming == flow.naming && patterns_of(other, flow).apply(topic).selected;
}

}  // namespace

flow_settings reverse_of(const flow_settings& flow, const std::set<std::string>& refilled) {
    flow_settings reverse = flow;
    std::swap(reverse.source, reverse.target);
    reverse.name = reverse.journal_topic = "";
    reverse.mirror_maker = {.source_alias = reverse.source.alias,
                            .target_alias = reverse.target.alias,
                            .checkpoints = flow.mirror_maker.checkpoints};
    give_default_names(reverse);
    const bool has_usual_names = flow.name == fmt::format("{}-to-{}", flow.source.alias, flow.target.alias) &&
                                 flow.journal_topic == fmt::format("{}{}", journal_topic_prefix, flow.name);
    if (!has_usual_names || std::ranges::count(flow.opposites, reverse.name, &opposite_flow::name) > 0) {
        reverse.name = flow.name + "-reverse";
        reverse.journal_topic = flow.journal_topic + "-reverse";
    }
    reverse.is_derived = true;
    reverse.opposites = {{flow.name, flow.journal_topic, flow.topics, flow.exclude_topics, flow.naming}};
    reverse.source_journals = {flow.journal_topic};
    std::ranges::transform(refilled, std::back_inserter(reverse.topics), as_pattern);
    reverse.exclude_topics.push_back(".*" + as_pattern(side_topic_suffix));
    if (flow.mirror_maker.has_heartbeats()) {
        reverse.exclude_topics.push_back(fmt::format("(.*{})?heartbeats", as_pattern(flow.separator)));
    }
    reverse.renames.clear();
    // What comes back is not masked again.
    reverse.transforms.clear();
    reverse.dead_letters = {};
    if (flow.dead_letters.is_in_use()) {
        reverse.exclude_topics.push_back(as_pattern(flow.dead_letters.topic));
    }
    reverse.routes = {};
    reverse.start = start_earliest{};

    // Its copies may be the originals. Nothing that was meant for a standby may reach them.
    reverse.follow_deleted_records = reverse.follow_deleted_topics = false;
    reverse.replication_factor.reset();
    for (const auto& [key, value] : std::exchange(reverse.target_configs, {})) {
        reverse.exclude_configs.push_back(as_pattern(key));
    }
    return reverse;
}

checkpoint::reverse_flow choose_reverse(const flow_settings& flow,
                                        const std::vector<checkpoint::scoped_topic>& topics) {
    for (const opposite_flow& other : flow.opposites) {
        const auto is_selected = [&](const auto& topic) { return would_select(flow, other, topic.local); };
        if (flow.is_derived || std::ranges::any_of(topics, is_selected)) {
            return {other.name, other.journal_topic, false};
        }
    }
    const flow_settings derived = reverse_of(flow);
    return {derived.name, derived.journal_topic, true};
}

bool carries_back(const flow_settings& flow, const checkpoint::reverse_flow& reverse,
                  const std::string& topic) {
    const auto configured = std::ranges::find(flow.opposites, reverse.name, &opposite_flow::name);
    return configured == flow.opposites.end() || would_select(flow, *configured, topic);
}

}  // namespace ferry::replicator
