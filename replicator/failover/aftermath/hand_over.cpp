#include "replicator/failover/aftermath/hand_over.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "replicator/failover/readiness/group_census.hpp"

namespace ferry::replicator {
namespace {

// By the ids at the promotion. A rescue since then may have taken the lanes to the new topic.
bool has_lost_original(const failover_context& context, const operation& by, const scoped_topic& topic) {
    const kafka::topic_view* original = context.source.view().topic(topic.name);
    const auto row = by.partitions.find({topic.name, 0});
    const bool has_other_id = original != nullptr && row != by.partitions.end() &&
                              row->second.source_topic_id.known() &&
                              row->second.source_topic_id != original->id;
    return original == nullptr || has_other_id ||
           by.request.source_cluster_id != context.source.view().cluster_id.value_or("");
}

// With unchanged names the reverse flow need not read the copied history only to skip it. With prefixes it
// starts at the beginning, in case applications came to the target before the promotion.
checkpoint::handed_topic describe_handed(const operation& by, const scoped_topic& topic, bool refills) {
    checkpoint::handed_topic handed{topic.local, refills};
    for (std::int32_t number = 0; topic.local == topic.copy && number < topic.partitions; ++number) {
        const auto row = by.partitions.find({topic.name, number});
        handed.starts.push_back(row == by.partitions.end() ? -1 : row->second.local_end);
        handed.passed.push_back(row == by.partitions.end() || refills ? -1 : row->second.position);
    }
    return handed;
}

// A forced promotion may not have known of every fence.
bool has_lifted_fences(const operation& by) {
    return by.request.kind != operation_kind::forced &&
           std::ranges::count(by.findings, "step_failed", &finding::code) == 0;
}

// A configured flow that failed over as a whole finds new topics again once its last topic is back.
bool gives_back_everything(const checkpoint::control_state& opposite, const operation& by) {
    const auto is_given_back = [&](const auto& promotion) {
        return std::ranges::all_of(promotion.second,
                                   [&](const auto& topic) { return by.topic(topic.name) != nullptr; });
    };
    return !opposite.is_derived() && opposite.failover().is_rest_failed_over() &&
           std::ranges::all_of(opposite.failover().promotions(), is_given_back);
}

finding explain_refill(const failover_context& context, const std::vector<std::string>& topics,
                       bool is_derived) {
    const std::string lost = fmt::format("{} has lost {}.", context.source.alias(), a_few_of(topics));
    if (context.flow.naming == topic_naming::same) {
        return {severity::note, "refill", lost + " The reverse flow copies all that the target has."};
    }
    const std::string prefix = fmt::format("{}.{}.", context.target.alias(), context.source.alias());
    return {severity::warning, "refill",
            lost + (is_derived
                        ? fmt::format(" The older records go back as {}TOPIC, so applications that need "
                                      "them must read that too after the failback.",
                                      prefix)
                        : fmt::format(" To bring the older records back, spell out {}.TOPIC in the reverse "
                                      "flow's `topics`.",
                                      context.source.alias()))};
}

}  // namespace

task<result<std::vector<finding>>> hand_over(failover_context& context, shared_operation by,
                                             scoped_topics topics) {
    const checkpoint::reverse_flow& reverse = by->request.reverse;
    const shared_control opposite = context.opposite(reverse.journal_topic);
    if (!opposite) {
        co_return fail(error_kind::in_use, "{} has no journal on {} yet. See `ferry status {}`", reverse.name,
                       context.source.alias(), reverse.name);
    }
    if (opposite->failover().was_handed(by->key())) {
        co_return std::vector<finding>{};
    }
    if (opposite->source_cluster_id() != by->request.target_cluster_id) {
        co_return fail(error_kind::refused,
                       "the journal {} on {} belongs to a flow from another cluster than {}",
                       reverse.journal_topic, context.source.alias(), context.target.alias());
    }

    checkpoint::opposite_note note{.asks = checkpoint::opposite_note::kind::hand_over,
                                   .key = by->key(),
                                   .is_whole = by->request.is_whole || gives_back_everything(*opposite, *by),
                                   .bystanders = by->bystanders,
                                   .has_lifted_fences = has_lifted_fences(*by)};
    std::map<std::string, std::string> reverse_names;
    std::vector<std::string> refilled;
    for (const scoped_topic& topic : topics) {
        if (!topic.is_reversible()) {
            continue;
        }
        const bool refills = has_lost_original(context, *by, topic);
        note.topics.push_back(describe_handed(*by, topic, refills));
        reverse_names[topic.name] = topic.copy;
        if (topic.local != topic.copy) {
            reverse_names[returning_name(context.flow, topic.local)] = topic.local;
        }
        if (refills) {
            refilled.push_back(topic.name);
        }
        if (refills && topic.local != topic.copy && opposite->is_derived()) {
            note.topics.push_back({topic.copy, true});
        }
        if (const topic_fence* fence = context.failover().fence_of(topic.name);
            fence && fence->operation == by->number) {
            note.fences.push_back(*fence);
        }
    }
    CO_TRY(
        co_await adopt_groups(context.source, context.flow, reverse.journal_topic, std::move(reverse_names)));
    CO_TRY(co_await context.tell_opposite(reverse.journal_topic, std::move(note)));
    log::info("{}: handed {} over to {}", context.flow.name, a_few_of(names_of(topics)), reverse.name);
    co_return refilled.empty() ? std::vector<finding>{}
                               : std::vector{explain_refill(context, refilled, opposite->is_derived())};
}

task<result<>> adopt_groups(kafka::cluster& target, const flow_settings& selecting, std::string journal_topic,
                            std::map<std::string, std::string> source_names) {
    if (!selecting.sync_groups) {
        co_return {};
    }
    CO_TRY_ASSIGN(const group_census census, co_await take_census(target, selecting, false));
    checkpoint::group_log log{target, std::move(journal_topic)};
    CO_TRY(co_await log.catch_up());
    checkpoint::synced_groups changes;
    for (const auto& [name, group] : census) {
        for (const auto& [which, committed] : group.offsets) {
            if (const auto source_name = source_names.find(which.topic); source_name != source_names.end()) {
                const checkpoint::synced_group* before = log.find(name);
                checkpoint::synced_group& next =
                    changes.try_emplace(name, before ? *before : checkpoint::synced_group{}).first->second;
                next.moved = false;
                next.offsets[{source_name->second, which.partition}] = {.source = {-1},
                                                                        .target = {committed.offset},
                                                                        .metadata = committed.metadata,
                                                                        .provisional = true};
            }
        }
    }
    std::erase_if(changes,
                  [](const auto& entry) { return !checkpoint::group_log::fits(entry.first, entry.second); });
    co_return co_await log.write(std::move(changes));
}

}  // namespace ferry::replicator
