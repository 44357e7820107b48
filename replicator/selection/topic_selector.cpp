#include "replicator/selection/topic_selector.hpp"

#include <algorithm>
#include <array>

#include "replicator/selection/route_table.hpp"

namespace ferry::replicator {
namespace {

// Only brokers may write these, so they stay out even when `exclude_topics` replaces the defaults.
bool is_written_by_brokers(std::string_view name) {
    constexpr std::array<std::string_view, 5> names{"__consumer_offsets", "__transaction_state",
                                                    "__share_group_state", "__cluster_metadata",
                                                    "__remote_log_metadata"};
    return std::ranges::find(names, name) != names.end();
}

}  // namespace

topic_selector::topic_selector(const flow_settings& flow)
    : flow_name_{flow.name},
      patterns_{flow},
      routes_{flow.routes},
      journals_{flow.source_journals},
      prefix_{flow.prefix()} {
    for (const rename_rule& rule : flow.renames) {
        renames_.emplace_back(compile_patterns({rule.from}).front(), rule.to);
    }
}

topic_choice topic_selector::select(std::string_view name) const {
    if (is_journal(name)) {
        return {false, "it is a ferry journal, which is never mirrored"};
    }
    if (is_written_by_brokers(name)) {
        return {false, "it is one of Kafka's own topics, which are never mirrored"};
    }
    topic_choice choice = patterns_.apply(name);
    if (!choice.selected) {
        return choice;
    }
    if (routes_.table && !patterns_.spells_out(name)) {
        if (std::optional<std::string> route = routes_.table->other_route(flow_name_, name)) {
            return {false, *std::move(route)};
        }
    }
    const std::string copy = target_name(name);
    if (copy.size() == prefix_.size() || is_journal(copy) || is_written_by_brokers(copy)) {
        return {false, fmt::format("`rename` would give its copy the name \"{}\". Change the rule", copy),
                true};
    }
    if (const std::size_t length = copy.size(); length > topic_name_length_max) {
        return {.selected = false,
                .reason = fmt::format("its name on the target would have {} characters, and Kafka allows {}. "
                                      "Copy it in a flow with `naming: same`, or exclude it",
                                      length, topic_name_length_max),
                .impossible = true};
    }
    return choice;
}

std::string topic_selector::target_name(std::string_view name) const {
    for (const auto& [pattern, replacement] : renames_) {
        if (const std::optional<std::string> renamed = pattern.replace(name, replacement)) {
            return prefix_ + *renamed;
        }
    }
    return prefix_ + std::string{name};
}

bool topic_selector::is_journal(std::string_view name) const {
    return name.starts_with(journal_topic_prefix) || std::ranges::find(journals_, name) != journals_.end();
}

}  // namespace ferry::replicator
