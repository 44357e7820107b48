#include "replicator/flow/rival_flows.hpp"

#include <algorithm>
#include <ranges>

#include "kafka/wire/describe_groups.hpp"
#include "replicator/config/names.hpp"

namespace ferry::replicator {
namespace {

task<bool> is_running(kafka::cluster& target, std::string journal_topic) {
    const kafka::coordinator_key group{kafka::coordinator_kind::group,
                                       group_id_of({.journal_topic = std::move(journal_topic)})};
    const kafka::wire::describe_groups::request request{.groups = {group.name}};
    const auto reply = co_await target.ask_coordinator(group, request);
    co_return reply && !reply->groups.empty() && !reply->groups.front().members.empty();
}

bool writes(const checkpoint::control_state& flow, const std::string& copy) {
    const checkpoint::copy_origin* origin = flow.origin_of(copy);
    return origin != nullptr && !flow.flow_retired() && !flow.retired_topics().contains(origin->source_topic);
}

}  // namespace

task<std::map<std::string, std::string>> leave_to_rivals(std::vector<checkpoint::copies_note>& notes,
                                                         const std::string& own_journal,
                                                         kafka::cluster& target, upstream& beside) {
    std::map<std::string, std::string> refused;
    if (notes.empty()) {
        co_return refused;
    }
    std::ignore = co_await beside.catch_up();
    const auto own = std::ranges::find(beside.flows(), own_journal, &inbound_flow::journal_topic);
    for (const inbound_flow& other : beside.flows()) {
        const auto is_taken = [&](const auto& entry) {
            const bool is_new =
                own == beside.flows().end() || own->control->origin_of(entry.first) == nullptr;
            return is_new && writes(*other.control, entry.first);
        };
        const auto has_taken = [&](const checkpoint::copies_note& note) {
            return std::ranges::any_of(note.by_target_topic, is_taken);
        };
        if (std::ranges::none_of(notes, has_taken) || !co_await is_running(target, other.journal_topic)) {
            continue;
        }
        for (checkpoint::copies_note& note : notes) {
            for (const auto& [copy, origin] : note.by_target_topic | std::views::filter(is_taken)) {
                refused[origin.source_topic] = fmt::format(
                    "another running flow, whose journal is {}, writes {} on {}. Retire the topic there, or "
                    "leave "
                    "it out here",
                    other.journal_topic, copy, target.alias());
            }
            std::erase_if(note.by_target_topic, is_taken);
        }
    }
    std::erase_if(notes, [](const checkpoint::copies_note& note) { return note.by_target_topic.empty(); });
    co_return refused;
}

}  // namespace ferry::replicator
