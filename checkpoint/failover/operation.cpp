#include "checkpoint/failover/operation.hpp"

#include <algorithm>
#include <array>

namespace ferry::checkpoint {
namespace {

template <class Enum, std::size_t Count>
std::string_view name_among(const std::array<const char*, Count>& names, Enum value) {
    const std::size_t index = std::to_underlying(value) - 1;
    return index < Count ? names[index] : "unknown";
}

}  // namespace

std::string_view name_of(operation_kind kind) {
    constexpr std::array names{"planned failover", "forced failover", "failback", "rescue", "undo", "drill"};
    return name_among(names, kind);
}

std::string_view name_of(step_kind step) {
    constexpr std::array names{
        "check",          "fence",          "drain",   "await_groups",     "recount",
        "stop_lanes",     "commit_offsets", "prepare", "promote",          "grant",
        "count_stranded", "unfence",        "reverse", "roll_back",        "set_aside",
        "move_position",  "recall",         "demote",  "rehearse_offsets", "compare",
        "canary",         "clean_up",
    };
    return name_among(names, step);
}

std::string_view name_of(operation_state state) {
    constexpr std::array names{"running", "rolling back", "succeeded", "failed", "cancelled"};
    return name_among(names, state);
}

const step_record* operation::done(step_kind step) const {
    const auto found = std::ranges::find(steps, step, &step_record::kind);
    return found == steps.end() ? nullptr : &*found;
}

std::optional<step_kind> operation::current_step() const {
    if (state == operation_state::rolling_back && !done(step_kind::roll_back)) {
        return step_kind::roll_back;
    }
    const auto next = std::ranges::find_if(request.plan, [this](step_kind step) { return !done(step); });
    return state == operation_state::running && next != request.plan.end() ? std::optional{*next}
                                                                           : std::nullopt;
}

bool operation::has_reached(step_kind step) const {
    return state == operation_state::running && (done(step) || current_step() == step);
}

const scoped_topic* operation::topic(std::string_view name) const {
    const auto found = std::ranges::lower_bound(request.topics, name, {}, &scoped_topic::name);
    return found != request.topics.end() && found->name == name ? &*found : nullptr;
}

void operation::add(const report_part& part) {
    for (const finding& found : part.findings) {
        if (findings.size() < findings_max && std::ranges::count(findings, found) == 0) {
            findings.push_back(found);
        }
    }
    for (const partition_row& row : part.partitions) {
        partitions[row.source] = row;
    }
    for (const group_row& row : part.groups) {
        groups[row.name] = row;
    }
    bystanders.insert(bystanders.end(), part.bystanders.begin(), part.bystanders.end());
}

}  // namespace ferry::checkpoint
