#include <algorithm>

#include "replicator/failover/readiness/group_census.hpp"
#include "replicator/failover/steps/drill.hpp"
#include "replicator/failover/verify/record_cursor.hpp"

namespace ferry::replicator {
namespace {

// Each takes a fetch on both sides.
constexpr std::size_t drill_comparisons_max = 500;
constexpr duration drill_comparison_time = 10s;

task<result<std::optional<kept_record>>> next_record(kafka::cluster& cluster, kafka::topic_partition which,
                                                     std::int64_t from, std::int64_t end,
                                                     record_cursor::producer_filter wanted,
                                                     schema_desk* editors = nullptr) {
    CO_TRY_ASSIGN(const std::int64_t start,
                  co_await kafka::list_offset(cluster, which, kafka::earliest_offset,
                                              kafka::isolation::read_committed));
    kafka::codec_set codecs;
    record_cursor cursor{cluster, codecs, std::move(which), std::max(from, start), end, std::move(wanted)};
    cursor.read_little();
    if (editors != nullptr) {
        cursor.edit_with(*editors);
    }
    CO_TRY_ASSIGN(const kept_record* record, co_await cursor.peek());
    co_return record != nullptr ? std::optional{*record} : std::nullopt;
}

// Whether a consumer would get the same next record on both sides, or on neither side any that is copied.
task<result<bool>> resumes_alike(failover_context& context, checkpoint::partition_record record,
                                 checkpoint::offset_row at) {
    const auto is_local = [&](std::int64_t producer) { return !context.is_returning(producer); };
    const auto is_copied = [&](std::int64_t producer) {
        return context.flow.naming == topic_naming::prefix ||
               context.control()->producer_ids().contains(producer);
    };
    CO_TRY_ASSIGN(const auto original,
                  co_await next_record(context.source, record.source, at.on_source, record.position.value,
                                       is_local, &context.editors));
    CO_TRY_ASSIGN(const auto copy, co_await next_record(context.target, record.target(), at.on_target,
                                                        record.target_end.value, is_copied));
    co_return original&& copy ? original->has_content_of(*copy) : original.has_value() == copy.has_value();
}

}  // namespace

std::string scratch_group_of(const flow_settings& flow, const std::string& group) {
    return fmt::format("{}.drill.{}", flow.journal_topic, group);
}

step_task rehearse_offsets_step(workbench& bench) {
    failover_context& context = bench.context;
    CO_TRY(co_await context.look_at_target());
    checkpoint::group_log log{context.target, context.flow.journal_topic};
    CO_TRY(co_await log.catch_up());
    const std::set<std::string> topics = topics_with_offsets(context, bench.request().topics);
    checkpoint::report_part report;
    std::map<std::string, kafka::group_offsets> commits;
    for (const std::string& name : bench.request().groups) {
        const checkpoint::synced_group* synced = log.find(name);
        if (synced == nullptr && bench.time_in_step() < 5s) {
            co_return waiting_for("the offsets of {} to be translated", name);
        }
        checkpoint::group_row& row = report.groups.emplace_back(name);
        if (synced == nullptr) {
            report.findings.push_back({severity::blocker, "group_not_translated",
                                       fmt::format("The group {} has no translated offsets.", name)});
        }
        if (synced == nullptr || synced->moved) {
            row.left_alone = synced == nullptr ? "It has no translated offsets." : "It has moved.";
            continue;
        }
        for (const auto& [which, offset] : synced->offsets) {
            if (const auto place =
                    topics.contains(which.topic) ? place_on_target(context, which, offset) : std::nullopt) {
                commits[scratch_group_of(context.flow, name)][*place] = {offset.target.value,
                                                                         offset.metadata};
                // Where the offset is not exact, the next records are expected to differ.
                const bool is_exact = !offset.provisional && offset.reread_at_most == 0;
                row.offsets.push_back({which, is_exact ? offset.source.value : -1, offset.target.value});
            }
        }
    }
    for (const auto& [group, outcome] : co_await kafka::commit_group_offsets(context.target, commits)) {
        if (!outcome && may_pass(outcome.error()) && !kafka::means_group_has_members(outcome.error())) {
            co_return fail(outcome.error().within(group));
        }
        if (!outcome) {
            co_return refusal(fmt::format("The scratch group {} cannot be set on {}: {}.", group,
                                          context.target.alias(), outcome.error().message));
        }
    }
    co_return done(fmt::format("Committed {}, named {}.", counted(std::ssize(commits), "scratch group"),
                               scratch_group_of(context.flow, "GROUP")),
                   std::move(report));
}

step_task compare_step(workbench& bench) {
    failover_context& context = bench.context;
    CO_TRY(co_await context.look_at_source());
    CO_TRY(co_await context.look_at_target());
    const auto configs = co_await context.source_admin->describe(names_of(bench.request().topics));
    std::map<std::pair<kafka::topic_partition, std::int64_t>, bool> alike;
    checkpoint::report_part report;
    std::int64_t proven = 0;
    std::int64_t untested = 0;
    for (const auto& [name, group] : bench.subject->groups) {
        for (const checkpoint::offset_row& at : group.offsets) {
            const checkpoint::partition_record* record = context.offsets.record_of(at.source);
            const std::pair key{at.source, at.on_source};
            const bool has_time =
                alike.size() < drill_comparisons_max && bench.time_in_step() < drill_comparison_time;
            if (record != nullptr && at.on_source >= 0 && !alike.contains(key) && has_time) {
                CO_TRY_ASSIGN(const bool is_alike, co_await resumes_alike(context, *record, at));
                alike[key] = is_alike;
            }
            const auto config = configs.find(at.source.topic);
            const bool is_compacted =
                config != configs.end() && config->second && config->second->has_policy("compact");
            if (!alike.contains(key) ||
                (!alike.at(key) && (is_compacted || context.flow.dead_letters.takes_too_large))) {
                ++untested;
            } else if (alike.at(key)) {
                ++proven;
            } else if (report.findings.size() < checkpoint::findings_max) {
                report.findings.push_back(
                    {severity::blocker, "different_record",
                     fmt::format("The group {} would go on with another record: offset {} of {} on {} is not "
                                 "offset {} of its "
                                 "copy. Run `ferry verify {} --topic {}`.",
                                 name, at.on_source, at.source.text(), context.source.alias(), at.on_target,
                                 context.flow.name, at.source.topic)});
            }
        }
    }
    if (untested > 0) {
        report.findings.push_back(
            {severity::note, "untested",
             fmt::format("The next record at {}: not exact yet, compacted, or beyond the first {}.",
                         counted(untested, "offset"), drill_comparisons_max)});
    }
    co_return done(fmt::format("The next record is the same at {}.", counted(proven, "offset")),
                   std::move(report));
}

}  // namespace ferry::replicator
