#include "replicator/config/names.hpp"

#include <algorithm>

#include "replicator/selection/name_pattern.hpp"

namespace ferry::replicator {

result<> check_name(std::string_view name, std::size_t length_max) {
    if (name.empty() || name.size() > length_max || !std::ranges::all_of(name, is_topic_character) ||
        name.starts_with('.') || name.starts_with('-')) {
        return fail(error_kind::invalid,
                    "\"{}\" is not a valid name; use 1 to {} letters, digits, dots, dashes and underscores, "
                    "with no dot or dash first",
                    name, length_max);
    }
    return {};
}

result<> check_pattern(std::string_view pattern) {
    TRY(name_pattern::compile(pattern));
    if (pattern.empty()) {
        return fail(error_kind::invalid, "an empty pattern matches no name; write \".*\" for all");
    }
    // MirrorMaker takes a comma-separated list. As one pattern, that would match nothing, and in silence.
    if (pattern.find_first_of(", ") != std::string_view::npos &&
        pattern.find_first_of("{[") == std::string_view::npos) {
        return fail(error_kind::invalid,
                    "\"{}\" has a comma or a space, which no topic's name has; give each pattern by itself",
                    pattern);
    }
    return {};
}

void give_default_names(flow_settings& flow) {
    if (flow.name.empty()) {
        flow.name = fmt::format("{}-to-{}", flow.source.alias, flow.target.alias);
    }
    if (flow.journal_topic.empty()) {
        flow.journal_topic = fmt::format("{}{}", journal_topic_prefix, flow.name);
    }
    const auto fill = [](std::string& name, std::string usual) {
        if (name.empty()) {
            name = std::move(usual);
        }
    };
    const std::string& from = flow.source.alias;
    mirror_maker_settings& names = flow.mirror_maker;
    fill(names.connector, "MirrorSourceConnector");
    fill(names.worker_group, from + "-mm2");
    fill(names.offsets_topic, fmt::format("mm2-offsets.{}.internal", from));
    fill(names.config_topic, fmt::format("mm2-configs.{}.internal", from));
    fill(names.checkpoints_topic, fmt::format("{0}{1}checkpoints{1}internal", from, flow.separator));
}

std::string returning_name(const flow_settings& flow, std::string_view target_topic) {
    return fmt::format("{}{}{}", flow.target.alias, flow.separator, target_topic);
}

std::optional<std::string> original_of_returning(const flow_settings& flow, std::string_view source_topic) {
    const std::string prefix = returning_name(flow, "");
    if (flow.naming != topic_naming::prefix || !source_topic.starts_with(prefix)) {
        return std::nullopt;
    }
    return std::string{source_topic.substr(prefix.size())};
}

std::string group_id_of(const flow_settings& flow) {
    return flow.journal_topic;
}

std::string transactional_id_of(const flow_settings& flow, std::int32_t lane) {
    return fmt::format("{}.{}", flow.journal_topic, lane);
}

}  // namespace ferry::replicator
