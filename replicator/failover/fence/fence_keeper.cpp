#include "replicator/failover/fence/fence_keeper.hpp"

#include <algorithm>

#include "base/log.hpp"

namespace ferry::replicator {
namespace {

using checkpoint::fence_phase;

// A broker can answer from metadata that is a moment old.
constexpr duration metadata_delay = 200ms;

std::map<std::int32_t, fence_list> by_operation(fence_list fences) {
    std::map<std::int32_t, fence_list> lists;
    for (topic_fence& fence : fences) {
        lists[fence.operation].push_back(std::move(fence));
    }
    return lists;
}

}  // namespace

task<result<by_topic<topic_fence>>> fence_keeper::design(const checkpoint::operation_request& request,
                                                         const scoped_topics& topics) {
    std::map<std::string, bool> ferry_writes;
    for (const scoped_topic& topic : topics) {
        if (!topic.local.empty()) {
            ferry_writes[topic.name] =
                context_.flow.naming == topic_naming::same &&
                (!request.reverse.name.empty() || context_.writer_of(topic.name) != nullptr);
        }
    }
    return design_fences(context_.source, context_.flow.fence, std::move(ferry_writes));
}

task<result<std::map<std::string, std::string>>> fence_keeper::raise(shared_operation by,
                                                                     scoped_topics topics) {
    std::vector<std::string> half_lifted = names_of(topics);
    std::erase_if(half_lifted, [this](const std::string& topic) {
        const topic_fence* fence = context_.failover().fence_of(topic);
        return fence == nullptr || fence->phase != fence_phase::lifting;
    });
    CO_TRY(co_await lift(std::move(half_lifted)));
    CO_TRY_ASSIGN(const by_topic<topic_fence> designs, co_await design(by->request, topics));
    checkpoint::fence_note note{.operation = by->number};
    std::map<std::string, std::string> unfenced;
    for (const auto& [topic, fence] : designs) {
        note.raised.push_back(fence.value_or(topic_fence{.topic = topic}));
        if (!fence) {
            unfenced[topic] = fence.error().message;
        }
    }
    const auto is_journaled = [&](const topic_fence& fence) {
        const topic_fence* known = context_.failover().fence_of(fence.topic);
        return known != nullptr && known->operation == by->number;
    };
    std::erase_if(note.raised, is_journaled);
    if (!note.raised.empty()) {
        CO_TRY(co_await context_.record(std::move(note)));
    }
    CO_TRY(co_await tell_opposites(standing(names_of(topics)), checkpoint::opposite_note::kind::hold));
    CO_TRY(co_await put_up(standing(names_of(topics))));
    co_return unfenced;
}

task<result<>> fence_keeper::keep(std::vector<std::string> topics) {
    CO_TRY_ASSIGN(fence_list fallen, co_await find_fallen(context_.source, standing(topics)));
    if (!fallen.empty()) {
        co_await context_.loop().sleep_for(metadata_delay);
        CO_TRY_ASSIGN(fallen, co_await find_fallen(context_.source, std::move(fallen)));
        // Whoever lifts a fence on purpose has journaled that before.
        CO_TRY(co_await context_.host.catch_up());
        CO_TRY(co_await context_.look_at_source());
        fallen = standing(names_of(fallen));
    }
    for (const auto& [number, fences] : by_operation(fallen)) {
        const finding reverted{
            severity::warning, "fence_reverted",
            fmt::format("Something else took down the fence of {} on {}. Ferry puts it back. If "
                        "an operator or a tool manages these topics, make it leave them alone.",
                        a_few_of(names_of(fences)), context_.source.alias())};
        const shared_operation by = context_.failover().find(number);
        if (by && by->findings.size() < checkpoint::findings_max &&
            std::ranges::count(by->findings, reverted) == 0) {
            log::warning("{}: {}", context_.flow.name, reverted.text);
            CO_TRY(co_await context_.record(checkpoint::progress_note{
                .operation = number, .runner = by->runner, .report = {.findings = {reverted}}}));
        }
    }
    const result<> restored = co_await put_up(fallen);
    CO_TRY(co_await note_phase(restored ? standing(topics) : fallen,
                               restored ? fence_phase::up : fence_phase::broken));
    co_return restored;
}

task<result<>> fence_keeper::lift(std::vector<std::string> topics) {
    const auto in_phase = [&](bool (*is_wanted)(const topic_fence&)) {
        fence_list found;
        for (const std::string& topic : topics) {
            if (const topic_fence* fence = context_.failover().fence_of(topic); fence && is_wanted(*fence)) {
                found.push_back(*fence);
            }
        }
        return found;
    };
    CO_TRY(co_await note_phase(in_phase([](const auto& fence) { return fence.should_stand(); }),
                               fence_phase::lifting));
    const fence_list lifting =
        in_phase([](const auto& fence) { return fence.phase == fence_phase::lifting; });
    if (lifting.empty()) {
        co_return {};
    }
    CO_TRY(co_await context_.look_at_source());
    CO_TRY(co_await take_down_fences(context_.source, lifting));
    CO_TRY(co_await tell_opposites(lifting, checkpoint::opposite_note::kind::release));
    log::info("{}: lifted the fence of {} on {}", context_.flow.name, a_few_of(names_of(lifting)),
              context_.source.alias());
    co_return co_await note_phase(lifting, fence_phase::down);
}

std::string fence_keeper::summary(const scoped_topics& topics) const {
    const fence_list fences = standing(names_of(topics));
    const auto by_acl = std::ranges::count(fences, checkpoint::fence_kind::acl, &topic_fence::kind);
    if (fences.empty()) {
        return "Nothing is fenced.";
    }
    if (by_acl == 0 || by_acl == std::ssize(fences)) {
        return fmt::format("Fenced {} by {}.", counted(std::ssize(fences), "topic"),
                           by_acl == 0 ? "size" : "ACL");
    }
    return fmt::format("Fenced {} by ACL and {} by size.", counted(by_acl, "topic"),
                       std::ssize(fences) - by_acl);
}

std::vector<std::string> fence_keeper::in_the_way(const scoped_topics& topics) const {
    std::vector<std::string> names;
    for (const scoped_topic& topic : topics) {
        const topic_fence* fence = context_.failover().fence_of(topic.name);
        if (fence != nullptr && fence->may_stand() && blocks_ferry(*fence) && topic.is_reversible()) {
            names.push_back(topic.name);
        }
    }
    return names;
}

bool fence_keeper::blocks_ferry(const topic_fence& fence) const {
    return fence.kind == checkpoint::fence_kind::size && context_.flow.naming == topic_naming::same;
}

fence_list fence_keeper::standing(const std::vector<std::string>& topics) const {
    fence_list fences;
    for (const std::string& topic : topics) {
        const topic_fence* fence = context_.failover().fence_of(topic);
        const shared_operation by = fence != nullptr ? context_.failover().find(fence->operation) : nullptr;
        if (by && fence->should_stand() && !context_.is_superseded(*by, topic)) {
            fences.push_back(*fence);
        }
    }
    return fences;
}

// This instance may have been frozen since it read the journal, so it looks again afterwards.
task<result<>> fence_keeper::put_up(fence_list fences) {
    if (fences.empty()) {
        co_return {};
    }
    CO_TRY(co_await raise_fences(context_.source, fences));
    CO_TRY(co_await context_.host.catch_up());
    CO_TRY(co_await context_.look_at_source());
    std::erase_if(fences, [this](const topic_fence& fence) { return !standing({fence.topic}).empty(); });
    co_return co_await take_down_fences(context_.source, std::move(fences));
}

task<result<>> fence_keeper::note_phase(fence_list fences, fence_phase phase) {
    std::erase_if(fences, [&](const topic_fence& fence) { return fence.phase == phase; });
    for (const auto& [number, changed] : by_operation(std::move(fences))) {
        CO_TRY(co_await context_.record(
            checkpoint::fence_note{.operation = number, .topics = names_of(changed), .phase = phase}));
    }
    co_return {};
}

// A flow into a topic would take its size fence for a wrong setting, and correct it. And a reverse flow that
// is forced while this journal is out of reach must know what to lift.
task<result<>> fence_keeper::tell_opposites(fence_list fences, checkpoint::opposite_note::kind asks) {
    const bool is_raising = asks == checkpoint::opposite_note::kind::hold;
    std::map<std::pair<std::string, std::int64_t>, checkpoint::opposite_note> notes;
    for (const topic_fence& fence : fences) {
        const shared_operation by = context_.failover().find(fence.operation);
        for (const inbound_flow& flow :
             by ? std::span{context_.journals.flows()} : std::span<const inbound_flow>{}) {
            const bool is_held = flow.control->failover().standing(fence.topic).is_held;
            const bool changes_hold =
                blocks_ferry(fence) && (is_raising ? flow.writes(fence.topic) : is_held);
            const bool may_lift = is_raising && !flow.control->is_derived() &&
                                  flow.control->source_cluster_id() == by->request.target_cluster_id &&
                                  (flow.journal_topic == by->request.reverse.journal_topic || changes_hold);
            if (!changes_hold && !may_lift) {
                continue;
            }
            checkpoint::opposite_note& note =
                notes.try_emplace({flow.journal_topic, by->key()}, asks, by->key()).first->second;
            if (changes_hold) {
                note.topics.push_back({fence.topic});
            }
            if (may_lift) {
                note.fences.push_back(fence);
            }
        }
    }
    for (auto& [to, note] : notes) {
        CO_TRY(co_await context_.tell_opposite(to.first, std::move(note)));
    }
    co_return {};
}

}  // namespace ferry::replicator
