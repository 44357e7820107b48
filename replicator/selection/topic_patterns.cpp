#include "replicator/selection/topic_patterns.hpp"

#include <algorithm>

namespace ferry::replicator {

topic_patterns::topic_patterns(const flow_settings& flow)
    : includes_{compile_patterns(flow.topics)},
      excludes_{compile_patterns(flow.exclude_topics)},
      has_prefixes_{flow.naming == topic_naming::prefix},
      target_alias_{flow.target.alias} {}

bool topic_patterns::spells_out(std::string_view name) const {
    return std::ranges::any_of(includes_, [&](const name_pattern& each) { return each.literal() == name; });
}

topic_choice topic_patterns::apply(std::string_view name) const {
    if (spells_out(name)) {
        return {true, "topics names it"};
    }
    const name_pattern* const include = first_match(includes_, name);
    if (include == nullptr) {
        return {false, "nothing in topics matches it"};
    }
    if (const name_pattern* const exclude = first_match(excludes_, name)) {
        return {false, fmt::format("exclude_topics matches it with \"{}\"", exclude->text())};
    }
    if (has_prefixes_ && fmt::format(".{}", name).contains(fmt::format(".{}.", target_alias_))) {
        return {false, fmt::format("its prefix says that it came from {}", target_alias_)};
    }
    return {true, fmt::format("topics matches it with \"{}\"", include->text())};
}

}  // namespace ferry::replicator
