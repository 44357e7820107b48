#include "replicator/selection/topic_selector.hpp"

#include <algorithm>
#include <array>

#include "base/invariant.hpp"

namespace ferry::replicator {
namespace {

// Only brokers may write these, so they stay out even when `exclude_topics` replaces the defaults.
bool is_written_by_brokers(std::string_view name) {
    constexpr std::array<std::string_view, 5> names{"__consumer_offsets", "__transaction_state",
                                                    "__share_group_state", "__cluster_metadata",
                                                    "__remote_log_metadata"};
    return std::ranges::find(names, name) != names.end();
}

std::vector<name_pattern> compile_all(const std::vector<std::string>& texts) {
    std::vector<name_pattern> patterns;
    for (const std::string& text : texts) {
        result<name_pattern> pattern = name_pattern::compile(text);
        INVARIANT(pattern.has_value(), "the loader refuses bad patterns");
        patterns.push_back(*std::move(pattern));
    }
    return patterns;
}

const name_pattern* first_match(const std::vector<name_pattern>& patterns, std::string_view name) {
    const auto found =
        std::ranges::find_if(patterns, [&](const name_pattern& pattern) { return pattern.matches(name); });
    return found == patterns.end() ? nullptr : &*found;
}

}  // namespace

topic_selector::topic_selector(const flow_settings& flow)
    : includes_{compile_all(flow.topics)},
      excludes_{compile_all(flow.exclude_topics)},
      journals_{flow.source_journals},
      prefix_{flow.naming == topic_naming::prefix ? flow.source.alias + "." : ""},
      target_alias_{flow.target.alias} {}

topic_choice topic_selector::select(std::string_view name) const {
    if (is_journal(name)) {
        return {false, "it is a ferry journal, which is never mirrored"};
    }
    if (is_written_by_brokers(name)) {
        return {false, "it is one of Kafka's own topics, which are never mirrored"};
    }
    topic_choice choice = apply_patterns(name);
    if (const std::size_t length = prefix_.size() + name.size();
        choice.selected && length > topic_name_length_max) {
        return {.selected = false,
                .reason = fmt::format("its name on the target would have {} characters, and Kafka allows {}. "
                                      "Copy it in a flow with `naming: same`, or exclude it",
                                      length, topic_name_length_max),
                .impossible = true};
    }
    return choice;
}

std::string topic_selector::target_name(std::string_view name) const {
    return prefix_ + std::string{name};
}

bool topic_selector::is_journal(std::string_view name) const {
    return name.starts_with(journal_topic_prefix) || std::ranges::find(journals_, name) != journals_.end();
}

bool topic_selector::came_from_target(std::string_view name) const {
    return !prefix_.empty() && fmt::format(".{}", name).contains(fmt::format(".{}.", target_alias_));
}

topic_choice topic_selector::apply_patterns(std::string_view name) const {
    if (std::ranges::any_of(includes_, [&](const name_pattern& each) { return each.literal() == name; })) {
        return {true, "topics names it"};
    }
    const name_pattern* const include = first_match(includes_, name);
    if (include == nullptr) {
        return {false, "nothing in topics matches it"};
    }
    if (const name_pattern* const exclude = first_match(excludes_, name)) {
        return {false, fmt::format("exclude_topics matches it with \"{}\"", exclude->text())};
    }
    if (came_from_target(name)) {
        return {false, fmt::format("its prefix says that it came from {}", target_alias_)};
    }
    return {true, fmt::format("topics matches it with \"{}\"", include->text())};
}

}  // namespace ferry::replicator
