#include <algorithm>

#include "kafka/client/acl_queries.hpp"
#include "kafka/client/log_access.hpp"
#include "kafka/client/topic_deletion.hpp"
#include "kafka/records/batch_builder.hpp"
#include "kafka/wire/delete_groups.hpp"
#include "replicator/failover/steps/drill.hpp"
#include "replicator/topics/topic_creation.hpp"

namespace ferry::replicator {
namespace {

using checkpoint::fence_kind;

// For a fence, or its end, to reach the canary's leader.
constexpr duration canary_patience = 3s;

std::string canary_of(const flow_settings& flow) {
    return "__ferry-drill." + flow.name;
}

// Writes the smallest record there is until the outcome is the wanted one. Gives the last outcome.
task<result<>> write_until(failover_context& context, bool is_accepted) {
    const kafka::topic_partition canary{canary_of(context.flow), 0};
    kafka::codec_set codecs;
    kafka::batch_builder builder{codecs};
    const instant deadline = context.loop().now() + canary_patience;
    for (;; co_await context.loop().sleep_for(20ms)) {
        builder.begin();
        builder.append(to_millis(context.loop().wall_now()), kafka::record_content{});
        CO_TRY(co_await context.source.refresh({canary.topic}));
        const auto written = co_await kafka::append_batch(context.source, canary, builder.finish());
        const bool is_refused = !written && !may_pass(written.error());
        if ((is_accepted ? written.has_value() : is_refused) || context.loop().now() >= deadline) {
            co_return written ? result<>{} : fail(written.error());
        }
    }
}

task<result<std::optional<finding>>> try_fence(failover_context& context, topic_fence fence) {
    const std::string kind = fence.kind == fence_kind::acl ? "ACL" : "size";
    CO_TRY(co_await raise_fences(context.source, {fence}));
    const bool is_subject =
        fence.kind == fence_kind::size ||
        std::ranges::count(fence.acls, kafka::every_principal, &kafka::acl::principal) > 0;
    const result<> under_fence = co_await write_until(context, !is_subject);
    CO_TRY(co_await take_down_fences(context.source, {fence}));
    if (!under_fence && may_pass(under_fence.error())) {
        co_return fail(under_fence.error());
    }
    if (const result<> after = co_await write_until(context, true); !after) {
        co_return finding{severity::blocker, "canary",
                          fmt::format("The canary takes no write after its fence by {} is lifted: {}.", kind,
                                      after.error().message)};
    }
    if (under_fence && fence.kind == fence_kind::size) {
        co_return finding{severity::blocker, "canary",
                          fmt::format("{} takes writes under a fence by size.", context.source.alias())};
    }
    if (under_fence) {
        co_return finding{
            severity::note, "untested",
            "That the fence by ACL stops a write: it was raised and lifted, but does not apply to ferry."};
    }
    co_return std::nullopt;
}

task<result<>> remove_canary(failover_context& context) {
    const std::string canary = canary_of(context.flow);
    CO_TRY(co_await context.source.refresh({canary}));
    if (auto entries = co_await kafka::describe_acls(context.source, kafka::acl_resource::topic)) {
        std::erase_if(*entries, [&](const kafka::acl& entry) {
            return entry.name != canary || entry.permission != kafka::acl_permission::deny;
        });
        CO_TRY(co_await kafka::delete_acls(context.source, *std::move(entries)));
    }
    const kafka::topic_view* found = context.source.view().topic(canary);
    if (found == nullptr || found->partitions.empty()) {
        co_return {};
    }
    co_return co_await kafka::delete_topic(context.source, canary, found->id);
}

task<result<>> remove_scratch_group(failover_context& context, std::string group) {
    const kafka::coordinator_key key{kafka::coordinator_kind::group, group};
    CO_TRY_ASSIGN(const auto reply,
                  co_await context.target.ask_coordinator(key, kafka::wire::delete_groups::request{{group}}));
    for (const auto& outcome : reply.results) {
        if (outcome.error_code != kafka::error_code::none &&
            outcome.error_code != kafka::error_code::group_id_not_found) {
            context.target.forget_coordinator(key);
            co_return fail(kafka::to_error(outcome.error_code).within(group));
        }
    }
    co_return {};
}

}  // namespace

step_task canary_step(workbench& bench) {
    failover_context& context = bench.context;
    const std::string canary = canary_of(context.flow);
    CO_TRY(co_await context.look_at_source());
    CO_TRY_ASSIGN(const auto designs, co_await bench.fences.design(bench.request(), bench.request().topics));
    std::map<fence_kind, topic_fence> samples;
    for (const auto& [topic, fence] : designs) {
        if (fence &&
            samples.try_emplace(fence->kind, topic_fence{canary, fence->kind, {}, fence->acls}).second) {
            std::ranges::for_each(samples.at(fence->kind).acls,
                                  [&](kafka::acl& entry) { entry.name = canary; });
        }
    }
    checkpoint::report_part report;
    if (samples.empty()) {
        report.findings.push_back({severity::note, "untested", "A fence: there is none to try."});
        co_return done("", std::move(report));
    }
    if (context.source.view().topic(canary) == nullptr) {
        const auto made =
            (co_await create_topics(*context.source_admin, {{canary, {{.partitions = 1}}}})).at(canary);
        if (!made && !may_pass(made.error())) {
            report.findings.push_back(
                {severity::note, "untested", fmt::format("A real fence: {}.", made.error().message)});
            co_return done("", std::move(report));
        }
    }
    // An earlier attempt may have left one.
    CO_TRY(co_await context.source.refresh({canary}));
    for (const auto& [kind, fence] : samples) {
        CO_TRY(co_await take_down_fences(context.source, {fence}));
    }
    CO_TRY(co_await write_until(context, true));
    for (const auto& [kind, fence] : samples) {
        const auto found = co_await try_fence(context, fence);
        if (!found && !may_pass(found.error())) {
            co_return refusal(fmt::format("The canary cannot be fenced on {}: {}.", context.source.alias(),
                                          found.error().message));
        }
        CO_TRY(found);
        if (*found) {
            report.findings.push_back(**found);
        }
    }
    const bool is_proven = report.findings.empty();
    co_return done(is_proven ? "The fence stopped a write, and its end let one through." : "",
                   std::move(report));
}

step_task clean_up_step(workbench& bench) {
    failover_context& context = bench.context;
    std::vector<result<>> outcomes;
    if (bench.subject->done(step_kind::compare)) {
        outcomes.push_back(co_await remove_canary(context));
    }
    const bool has_scratch_groups = bench.subject->done(step_kind::check) && !bench.request().keeps_groups;
    for (const std::string& group :
         has_scratch_groups ? bench.request().groups : std::vector<std::string>{}) {
        outcomes.push_back(co_await remove_scratch_group(context, scratch_group_of(context.flow, group)));
    }
    checkpoint::report_part report;
    for (const result<>& outcome : outcomes) {
        if (!outcome && may_pass(outcome.error())) {
            co_return fail(outcome.error());
        }
        if (!outcome) {
            report.findings.push_back({severity::warning, "left_behind",
                                       fmt::format("Remove this yourself: {}.", outcome.error().message)});
        }
    }
    report.findings.push_back(
        {severity::note, "untested",
         "The promotion, the reverse flow's copying, and the applications themselves: whether "
         "they stop, find the target and may write there."});
    co_return done(bench.request().keeps_groups ? "The scratch groups stay." : "", std::move(report));
}

}  // namespace ferry::replicator
