#include <algorithm>

#include "replicator/acls/acl_changes.hpp"
#include "replicator/failover/aftermath/hand_over.hpp"
#include "replicator/failover/readiness/readiness.hpp"
#include "replicator/failover/steps/steps.hpp"
#include "replicator/selection/topic_selector.hpp"
#include "replicator/topics/config_policy.hpp"
#include "replicator/topics/topic_creation.hpp"

namespace ferry::replicator {
namespace {

// A flow needs these on its copies. The applications' own topic gets what they had before.
bool is_overridden_on_copies(std::string_view key) {
    return key == config_key::compression || key.starts_with("message.timestamp.");
}

topic_order order_like(const topic_configs* copy, std::int32_t partitions, const flow_settings& flow) {
    topic_order order{{partitions, flow.replication_factor}};
    for (const auto& [key, entry] : copy != nullptr ? copy->entries : topic_configs{}.entries) {
        if (entry.set_on_topic && !is_overridden_on_copies(key)) {
            order.topic.configs[key] = entry.value;
        }
    }
    order.essential_configs = config_policy{flow}.essentials_of(order.topic.configs);
    return order;
}

// With unchanged names this is right after the last copied record, so that an application which came before
// the promotion counts too.
task<result<std::vector<partition_row>>> find_local_ends(workbench& bench) {
    std::vector<partition_row> rows;
    std::vector<kafka::topic_partition> locals;
    for (const auto& [which, row] : bench.subject->partitions) {
        if (const scoped_topic* topic = bench.subject->topic(which.topic); !topic->local.empty()) {
            rows.push_back(row);
            locals.push_back({topic->local, which.partition});
        }
    }
    const bool is_copy = bench.context.flow.naming == topic_naming::same;
    const auto offsets = co_await offsets_at(bench.context.target, locals,
                                             is_copy ? kafka::earliest_offset : kafka::latest_offset,
                                             kafka::isolation::read_uncommitted);
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const result<std::int64_t>& offset = offsets.at(locals[i]);
        if (!offset && !bench.is_forced() && bench.context.target.view().partition(locals[i]) != nullptr) {
            co_return fail(offset.error().within(
                fmt::format("{} on {}", locals[i].text(), bench.context.target.alias())));
        }
        // What they wrote there before the last failback is not news.
        const std::int64_t passed =
            bench.context.failover().standing(rows[i].source.topic).passed_of(rows[i].source.partition);
        rows[i].local_end = std::max(offset.value_or(0), is_copy ? std::max(rows[i].target_end, passed) : 0);
    }
    co_return rows;
}

// The fences that the opposite flow has raised on this flow's target.
fence_list earlier_fences(const workbench& bench) {
    fence_list fences;
    for (const scoped_topic& topic : bench.request().topics) {
        std::optional<topic_fence> found = bench.context.failover().standing(topic.name).earlier_fence;
        for (const inbound_flow& flow : bench.context.journals.flows()) {
            const topic_fence* theirs = flow.control->failover().fence_of(topic.local);
            if (theirs != nullptr && theirs->may_stand() &&
                flow.control->source_cluster_id() == bench.request().target_cluster_id) {
                found = *theirs;
            }
        }
        if (found) {
            fences.push_back(*std::move(found));
        }
    }
    return fences;
}

task<std::vector<finding>> restore_settings(workbench& bench, const fence_list& earlier) {
    std::map<std::string, config_changes> changes;
    for (const scoped_topic& topic : bench.request().topics) {
        const auto own = std::ranges::find(earlier, topic.local, &topic_fence::topic);
        const topic_fence* noted =
            own != earlier.end() ? &*own : bench.context.failover().fence_of(topic.name);
        for (const auto& [key, value] : noted != nullptr ? noted->settings : config_values{}) {
            if (is_overridden_on_copies(key) && !topic.local.empty()) {
                changes[topic.local][key] = value;
            }
        }
    }
    std::vector<finding> findings;
    for (const auto& [topic, outcome] : co_await bench.context.target_admin->alter(changes)) {
        if (!outcome) {
            findings.push_back({severity::warning, "settings_not_restored",
                                fmt::format("Set {} on {} yourself: {}.", listed(changes.at(topic)), topic,
                                            outcome.error().message)});
        }
    }
    co_return findings;
}

}  // namespace

step_task prepare_step(workbench& bench) {
    failover_context& context = bench.context;
    CO_TRY(co_await context.target.refresh_all());
    std::map<std::string, const scoped_topic*> lacking;  // By the copy's name.
    for (const scoped_topic& topic : bench.request().topics) {
        if (!topic.local.empty() && context.target.view().topic(topic.local) == nullptr) {
            lacking[topic.copy] = &topic;
        }
    }
    std::map<std::string, topic_order> orders;
    std::map<std::string, std::int32_t> awaited;
    for (const auto& [copy, configs] : co_await context.target_admin->describe(names_in(lacking))) {
        if (!configs && may_pass(configs.error())) {
            co_return fail(configs.error().within(copy));
        }
        const std::int32_t partitions = partition_count(context.target.view(), copy);
        orders[lacking.at(copy)->local] = order_like(configs ? &*configs : nullptr, partitions, context.flow);
    }
    checkpoint::report_part report{.findings = co_await copy_last_schemas(bench)};
    for (const auto& [name, made] : co_await create_topics(*context.target_admin, std::move(orders))) {
        if (made) {
            awaited[name] = made->partitions;
        } else if (may_pass(made.error())) {
            co_return fail(made.error());
        } else if (!bench.is_forced()) {
            co_return refusal(made.error().message + ".");
        } else {
            report.findings.push_back({severity::warning, "target_rights", made.error().message + "."});
        }
    }
    co_await await_partitions(context.loop(), *context.target_admin, awaited);
    co_return done(awaited.empty() ? "" : fmt::format("Created {}.", a_few_of(names_in(awaited))),
                   std::move(report));
}

// The record of this step is the promotion.
step_task promote_step(workbench& bench) {
    failover_context& context = bench.context;
    CO_TRY(co_await context.target.refresh_all());
    checkpoint::report_part report;
    CO_TRY_ASSIGN(report.partitions, co_await find_local_ends(bench));
    if (bench.request().is_whole && bench.request().reverse.is_derived) {
        const topic_selector selector{context.flow};
        for (const auto& [name, topic] : context.target.view().topics) {
            const scoped_topic* scoped = bench.subject->topic(name);
            const bool goes_back = (scoped != nullptr && scoped->is_reversible()) ||
                                   context.failover().standing(name).promoted_by != 0;
            if (!goes_back && selector.select(name).selected) {
                report.bystanders.push_back(name);
            }
        }
    }
    co_return done("", std::move(report));
}

step_task grant_step(workbench& bench) {
    failover_context& context = bench.context;
    CO_TRY(co_await context.target.refresh_all());
    // A successor knows the opposite flow's fences only once it has looked, if it can.
    if (!bench.is_forced() && context.journals.flows().empty()) {
        std::ignore = co_await context.look_at_source();
    }
    const fence_list earlier = earlier_fences(bench);
    fence_list standing = earlier;
    std::erase_if(standing, [](const topic_fence& fence) { return !fence.may_stand(); });
    if (const result<> lifted = co_await take_down_fences(context.target, standing); !lifted) {
        co_return fail(lifted.error().within(fmt::format(
            "the earlier fence of {} on {}", a_few_of(names_of(standing)), context.target.alias())));
    }
    CO_TRY_ASSIGN(const std::size_t granted,
                  co_await grant_held_rights(context.target, context.flow, bench.request().topics));
    std::string note =
        standing.empty() ? "" : fmt::format("Lifted the earlier fence of {}.", a_few_of(names_of(standing)));
    if (granted > 0) {
        note += fmt::format("{}Added {}.", note.empty() ? "" : " ",
                            counted(static_cast<std::int64_t>(granted), "ACL"));
    }
    std::vector<finding> findings = co_await restore_settings(bench, earlier);
    std::ranges::move(co_await open_subjects(bench), std::back_inserter(findings));
    co_return done(note, {.findings = std::move(findings)});
}

step_task unfence_step(workbench& bench) {
    CO_TRY(co_await bench.fences.lift(names_of(bench.request().topics)));
    co_return done();
}

step_task reverse_step(workbench& bench) {
    failover_context& context = bench.context;
    std::vector<std::string> in_the_way = bench.fences.in_the_way(bench.request().topics);
    if (!in_the_way.empty() && !bench.request().producers_stopped &&
        context.flow.fence_hold > duration::zero()) {
        co_return step_outcome{step_outcome::kind::deferred};
    }
    CO_TRY(co_await bench.fences.lift(std::move(in_the_way)));
    CO_TRY(co_await context.look_at_source());
    CO_TRY_ASSIGN(std::vector<finding> findings,
                  co_await hand_over(context, bench.subject, bench.request().topics));
    co_return done("", {.findings = std::move(findings)});
}

step_task recall_step(workbench& bench) {
    failover_context& context = bench.context;
    CO_TRY(co_await context.look_at_source());
    const scoped_topics& topics = bench.request().topics;
    const shared_operation undone =
        context.failover().find(context.failover().standing(topics.front().name).promoted_by);
    if (!undone) {
        co_return refusal("The topics have been failed back meanwhile.");
    }
    checkpoint::opposite_note note{.asks = checkpoint::opposite_note::kind::take_back,
                                   .key = undone->key(),
                                   .is_whole = bench.request().is_whole};
    std::map<std::string, std::string> source_names;
    for (const scoped_topic& topic : topics) {
        note.topics.push_back({topic.local});
        source_names[topic.copy] = topic.name;
    }
    const std::string& journal = bench.request().reverse.journal_topic;
    if (const shared_control opposite = context.opposite(journal);
        opposite && opposite->failover().was_handed(note.key)) {
        CO_TRY(co_await context.tell_opposite(journal, std::move(note)));
    }
    CO_TRY_ASSIGN(const auto writes, co_await find_target_writes(context, topics));
    if (writes) {
        co_return refusal(*writes);
    }
    CO_TRY(co_await adopt_groups(context.target, context.flow, context.flow.journal_topic,
                                 std::move(source_names)));
    co_return done();
}

}  // namespace ferry::replicator
