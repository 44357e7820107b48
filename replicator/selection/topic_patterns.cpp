#include "replicator/selection/topic_patterns.hpp"

#include <algorithm>

#include "checkpoint/mirror_maker/formats.hpp"

namespace ferry::replicator {

topic_patterns::topic_patterns(const flow_settings& flow)
    : includes_{compile_patterns(flow.topics)},
      excludes_{compile_patterns(flow.exclude_topics)},
      has_prefixes_{flow.naming == topic_naming::prefix},
      knows_heartbeats_{flow.mirror_maker.has_heartbeats()},
      copies_heartbeats_{flow.mirror_maker.copy_heartbeats},
      separator_{flow.separator},
      target_alias_{flow.target.alias} {}

bool topic_patterns::is_heartbeats(std::string_view name) const {
    const std::string last_part = fmt::format("{}{}", separator_, checkpoint::mirror_maker::heartbeats_topic);
    return knows_heartbeats_ && fmt::format("{}{}", separator_, name).ends_with(last_part);
}

bool topic_patterns::came_from_target(std::string_view name) const {
    return fmt::format("{}{}", separator_, name).contains(separator_ + target_alias_ + separator_);
}

bool topic_patterns::spells_out(std::string_view name) const {
    return std::ranges::any_of(includes_, [&](const name_pattern& each) { return each.literal() == name; });
}

topic_choice topic_patterns::apply(std::string_view name) const {
    if (spells_out(name)) {
        return {true, "topics names it"};
    }
    if (copies_heartbeats_ && is_heartbeats(name) && !came_from_target(name)) {
        return {true, "it holds heartbeats"};
    }
    const name_pattern* const include = first_match(includes_, name);
    if (include == nullptr) {
        return {false, "nothing in topics matches it"};
    }
    if (const name_pattern* const exclude = first_match(excludes_, name)) {
        return {false, fmt::format("exclude_topics matches it with \"{}\"", exclude->text())};
    }
    if ((has_prefixes_ || is_heartbeats(name)) && came_from_target(name)) {
        return {false, fmt::format("its prefix says that it came from {}", target_alias_)};
    }
    return {true, fmt::format("topics matches it with \"{}\"", include->text())};
}

topic_patterns patterns_of(const opposite_flow& other, const flow_settings& flow) {
    return topic_patterns{{.target = flow.source,
                           .topics = other.topics,
                           .exclude_topics = other.exclude_topics,
                           .naming = other.naming,
                           .separator = flow.separator}};
}

}  // namespace ferry::replicator
