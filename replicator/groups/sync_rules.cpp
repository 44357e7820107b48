#include "replicator/groups/sync_rules.hpp"

#include <algorithm>

#include "base/planted_bugs.hpp"

namespace ferry::replicator {
namespace {

// Kafka Streams stores, in base64, a version byte of 1 or 2 and then a timestamp, which is -1 or starts with
// two zero bytes.
bool is_streams_metadata(const std::string& metadata) {
    constexpr std::size_t length_min = 12;
    constexpr std::array<std::string_view, 4> starts{"AQAA", "AgAA", "Af//", "Av//"};
    return metadata.size() >= length_min &&
           std::ranges::any_of(starts, [&](std::string_view start) { return metadata.starts_with(start); });
}

std::vector<std::int64_t> unconfirmed_after(const checkpoint::synced_offset& before, std::int64_t held) {
    std::vector<std::int64_t> targets = before.unconfirmed;
    if (held != before.target.value && std::ranges::count(targets, before.target.value) == 0) {
        targets.push_back(before.target.value);
    }
    if (targets.size() > checkpoint::unconfirmed_offsets_max) {
        targets.erase(targets.begin());
    }
    return targets;
}

bool has_foreign_offset(const sync_case& group) {
    return std::ranges::any_of(group.on_target, [&](const auto& entry) {
        const auto& [which, committed] = entry;
        const auto journaled = group.journaled.offsets.find(which);
        if (journaled != group.journaled.offsets.end()) {
            return !journaled->second.accounts_for(committed.offset);
        }
        const auto wanted = group.wanted.find(which);
        if (wanted == group.wanted.end()) {
            return false;
        }
        // MirrorMaker 2's own sync trails the group, within what it has copied.
        const std::int64_t goal = wanted->second.target.value;
        const auto inherited = group.inherited_until.find(which);
        return inherited == group.inherited_until.end() || committed.offset > inherited->second
                   ? committed.offset != goal
                   : committed.offset > goal;
    });
}

}  // namespace

group_selector::group_selector(const flow_settings& flow)
    : includes_{compile_patterns(flow.groups)},
      excludes_{compile_patterns(flow.exclude_groups)},
      writers_{compile_patterns(flow.writing_groups)} {}

bool group_selector::selects(const std::string& group) const {
    return std::ranges::count(includes_, group, &name_pattern::literal) > 0 ||
           (first_match(includes_, group) != nullptr && first_match(excludes_, group) == nullptr);
}

std::vector<std::string> group_selector::named() const {
    std::vector<std::string> names;
    for (const name_pattern& pattern : includes_) {
        if (pattern.literal()) {
            names.push_back(*pattern.literal());
        }
    }
    return names;
}

bool group_selector::writes_output(const std::string& group, const kafka::listed_group& listed,
                                   const kafka::group_offsets& offsets) const {
    return listed.is_streams || first_match(writers_, group) != nullptr ||
           std::ranges::any_of(offsets,
                               [](const auto& entry) { return is_streams_metadata(entry.second.metadata); });
}

sync_step decide_sync(const sync_case& group) {
    const bool has_moved = group.journaled.moved || has_foreign_offset(group);
    if (has_moved && !group.overwrite && !is_planted(bug::sync_moved_group)) {
        // The mark goes only with the group's last offset on the target.
        const bool is_gone = group.wanted.empty() && group.on_target.empty();
        return {.journal = is_gone ? checkpoint::synced_group{}
                                   : checkpoint::synced_group{group.journaled.offsets, true}};
    }
    sync_step step;
    // An offset that has left the source is remembered for as long as the target has it. Otherwise it would
    // look foreign when the group comes back.
    for (const auto& [which, synced] : group.journaled.offsets) {
        if (group.on_target.contains(which) && !group.wanted.contains(which)) {
            step.journal.offsets[which] = synced;
            if (const std::int64_t held = group.on_target.at(which).offset; !synced.accounts_for(held)) {
                step.journal.offsets[which].replaces = {held};
            }
        }
    }
    for (const auto& [which, wanted] : group.wanted) {
        const kafka::committed_offset goal{wanted.target.value, wanted.metadata};
        const auto found = group.on_target.find(which);
        const kafka::committed_offset held =
            found == group.on_target.end() ? kafka::committed_offset{} : found->second;
        checkpoint::synced_offset& next = step.journal.offsets[which] = wanted;
        // Once the commit is seen to have happened, the value before it is no longer ferry's own.
        next.replaces = {held.offset == goal.offset ? -1 : held.offset};
        if (group.journaled.offsets.contains(which) && !group.overwrite) {
            next.unconfirmed = unconfirmed_after(group.journaled.offsets.at(which), held.offset);
        }
        if (held != goal || group.refresh_due) {
            step.commit[which] = goal;
        }
    }
    return step;
}

}  // namespace ferry::replicator
