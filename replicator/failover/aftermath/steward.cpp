#include "replicator/failover/aftermath/steward.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/text/quantities.hpp"
#include "replicator/failover/aftermath/hand_over.hpp"
#include "replicator/failover/readiness/readiness.hpp"

namespace ferry::replicator {
namespace {

// Fences are checked in between.
constexpr duration survey_time_per_round = 2s;
// The control log is never trimmed, so a count that keeps rising is journaled no more often than this.
constexpr duration rising_count_interval = 5s;
// Passing over the reverse flow's records saves a successor from reading them again.
constexpr duration pass_interval = 1h;

// The end moves with each of the reverse flow's writes, and is no news.
bool is_same_count(const checkpoint::stranded_note& note, const failover_state& state) {
    const auto is_known = [&](const partition_row& row) {
        const auto known = state.stranded().find(row.source);
        return known != state.stranded().end() && known->second.stranded == row.stranded;
    };
    return note.partitions.size() == state.stranded().size() &&
           std::ranges::all_of(note.partitions, is_known) &&
           std::ranges::all_of(note.topics,
                               [&](const auto& topic) { return state.stranded_in(topic).has_value(); });
}

std::vector<finding> find_unaccounted(const failover_context& context,
                                      const std::vector<partition_row>& rows) {
    std::vector<std::string> expired;
    std::vector<std::string> cut;
    for (const partition_row& row : rows) {
        const checkpoint::partition_record* record = context.offsets.record_of(row.source);
        if (row.stranded_from != row.position && record->source_topic_id == row.source_topic_id) {
            const auto [first, end] = std::minmax(row.stranded_from, row.position);
            (row.stranded_from > row.position ? expired : cut)
                .push_back(fmt::format("{} {}..{}", row.source.text(), first, end - 1));
        }
    }

    std::vector<finding> findings;
    const std::string& source = context.source.alias();
    if (!expired.empty()) {
        findings.push_back({severity::warning, "stranded_expired",
                            fmt::format("{} dropped these offsets before they could be counted: {}.", source,
                                        a_few_of(expired))});
    }
    if (!cut.empty()) {
        findings.push_back(
            {severity::warning, "source_truncated",
             fmt::format("{} came back without these offsets, which now exist only in the copy: {}.", source,
                         a_few_of(cut))});
    }
    return findings;
}

}  // namespace

bool steward::has_work(const failover_state& state) {
    return state.wants_recount() || state.has_promotions() ||
           std::ranges::any_of(state.fences(), [](const auto& entry) { return entry.second.may_stand(); });
}

task<result<>> steward::tend() {
    step_began_ = context_.loop().wall_now();
    CO_TRY(co_await context_.look_at_source());
    // A fence that cannot be kept must not stop the counting, which then matters most.
    result<> fenced = co_await lift_unneeded();
    for (const auto& [number, topics] : at_rest()) {
        const result<> outcome = co_await fence_source(context_.failover().find(number), topics);
        fenced = fenced ? outcome : fenced;
    }
    CO_TRY(co_await count_stranded());
    for (const auto& [number, topics] : at_rest()) {
        CO_TRY(co_await report_uncounted(context_.failover().find(number)));
        CO_TRY(co_await start_reverse(context_.failover().find(number), topics));
    }
    co_return fenced;
}

steward::promotions steward::standing() const {
    promotions all = context_.failover().promotions();
    for (auto& [number, topics] : all) {
        const shared_operation by = context_.failover().find(number);
        std::erase_if(topics,
                      [&](const scoped_topic& topic) { return context_.is_superseded(*by, topic.name); });
    }
    std::erase_if(all, [](const auto& entry) { return entry.second.empty(); });
    return all;
}

steward::promotions steward::at_rest() const {
    promotions all = standing();
    if (const shared_operation active = context_.failover().active()) {
        std::erase_if(all, [&](const auto& entry) {
            return entry.first == active->number ||
                   (active->request.kind == operation_kind::undo && active->topic(entry.second.front().name));
        });
    }
    return all;
}

task<result<>> steward::lift_unneeded() {
    const shared_operation active = context_.failover().active();
    std::vector<std::string> topics;
    for (const auto& [topic, fence] : context_.failover().fences()) {
        const bool is_needed =
            context_.failover().is_failed_over(topic) ||
            (active && active->request.kind != operation_kind::drill && active->topic(topic));
        if (fence.phase == checkpoint::fence_phase::lifting || (fence.may_stand() && !is_needed)) {
            topics.push_back(topic);
        }
    }
    return fences_.lift(std::move(topics));
}

task<result<>> steward::fence_source(shared_operation by, scoped_topics topics) {
    if (by->done(step_kind::fence)) {
        co_return co_await fences_.keep(names_of(topics));
    }
    CO_TRY_ASSIGN(const auto unfenced, co_await fences_.raise(by, topics));
    checkpoint::report_part report;
    if (!unfenced.empty()) {
        report.findings.push_back(
            {severity::warning, "no_fence",
             fmt::format("{} cannot be fenced on {} ({}). Stop its producers: what they write is stranded.",
                         a_few_of(names_in(unfenced)), context_.source.alias(), unfenced.begin()->second)});
    }
    co_return co_await note_step(by, step_kind::fence, fences_.summary(topics), std::move(report));
}

task<result<>> steward::count_stranded() {
    const instant now = context_.loop().now();
    scoped_topics topics;
    for (const auto& [number, promoted] : standing()) {
        topics.insert(topics.end(), promoted.begin(), promoted.end());
    }
    CO_TRY_ASSIGN(const auto census, co_await survey_.count(topics, now + survey_time_per_round));
    if (!census) {
        co_return {};
    }

    const bool is_asked = context_.failover().wants_recount();
    checkpoint::stranded_note note{.as_of = census->as_of, .topics = names_of(topics)};
    checkpoint::pass_over_order clean;
    for (const partition_row& row : census->rows) {
        if (row.stranded < 0) {
            std::erase(note.topics, row.source.topic);
        } else if (row.stranded > 0) {
            note.partitions.push_back(row);
        } else if (row.source_end != row.position && !context_.failover().is_rescued(row.source.topic)) {
            clean.partitions.push_back(row);
        }
    }
    std::erase_if(note.partitions,
                  [&](const auto& row) { return std::ranges::count(note.topics, row.source.topic) == 0; });
    for (const auto& [number, promoted] : at_rest()) {
        CO_TRY(co_await report_first_count(context_.failover().find(number), census->rows));
    }
    next_pass_ = next_pass_.value_or(now + pass_interval);
    if (!clean.partitions.empty() && (is_asked || now >= *next_pass_)) {
        CO_TRY(co_await context_.record(std::move(clean)));
        next_pass_.reset();
    }
    if (is_asked || (now >= next_note_ && !is_same_count(note, context_.failover()))) {
        if (const std::int64_t total = stranded_total(note.partitions); total > 0) {
            log::warning("{0}: {1} stranded on {2}. See `ferry rescue {0} --help`", context_.flow.name,
                         counted(total, "record"), context_.source.alias());
            next_note_ = now + rising_count_interval;
        }
        CO_TRY(co_await context_.record(std::move(note)));
    }
    co_return {};
}

task<result<>> steward::report_first_count(shared_operation by, std::vector<partition_row> rows) {
    std::erase_if(rows, [&](const partition_row& row) { return by->topic(row.source.topic) == nullptr; });
    if (by->request.kind != operation_kind::forced || !by->done(step_kind::fence) ||
        by->done(step_kind::count_stranded)) {
        co_return {};
    }
    // A write can slip past a fence that has just been raised, and a source that has just started has no
    // leaders.
    const bool is_settled = step_began_ > by->done(step_kind::fence)->ended + 250ms;
    if (!is_settled || std::ranges::any_of(rows, [](const partition_row& row) { return row.stranded < 0; })) {
        co_return {};
    }
    checkpoint::report_part report{.findings = find_unaccounted(context_, rows)};
    for (const partition_row& row : rows) {
        const auto before = by->partitions.find(row.source);
        partition_row& merged =
            report.partitions.emplace_back(before == by->partitions.end() ? row : before->second);
        merged.source_end = row.source_end;
        merged.stranded_from = row.stranded_from;
        merged.stranded = row.stranded;
        merged.expires = row.expires;
    }
    co_return co_await note_step(by, step_kind::count_stranded,
                                 fmt::format("{} stranded.", counted(stranded_total(rows), "record")),
                                 std::move(report));
}

task<result<>> steward::report_uncounted(shared_operation by) {
    const std::vector<std::string> topics = outside_scope(context_, *by);
    const finding found{severity::warning, "never_copied",
                        fmt::format("{} on {} has partitions that were not failed over, and whose records "
                                    "are not counted. They are copied after the failback.",
                                    a_few_of(topics), context_.source.alias())};
    if (topics.empty() || by->findings.size() >= checkpoint::findings_max ||
        std::ranges::count(by->findings, found) > 0) {
        co_return {};
    }
    log::warning("{}: {}", context_.flow.name, found.text);
    co_return co_await context_.record(
        checkpoint::progress_note{.operation = by->number, .report = {.findings = {found}}});
}

task<result<>> steward::start_reverse(shared_operation by, scoped_topics topics) {
    if (by->request.reverse.name.empty() || !by->done(step_kind::fence)) {
        co_return {};
    }
    if (std::vector<std::string> in_the_way = fences_.in_the_way(topics); !in_the_way.empty()) {
        const duration hold = by->request.producers_stopped ? duration{} : context_.flow.fence_hold;
        if (context_.loop().wall_now() < by->done(step_kind::fence)->ended + hold) {
            co_return {};
        }
        CO_TRY(co_await fences_.lift(std::move(in_the_way)));
        CO_TRY(co_await note_step(by, step_kind::unfence,
                                  fmt::format("Lifted after a hold of {}.", duration_text(hold))));
    }
    CO_TRY_ASSIGN(std::vector<finding> findings, co_await hand_over(context_, by, std::move(topics)));
    CO_TRY(co_await note_step(by, step_kind::reverse, "", {.findings = std::move(findings)}));
    const bool runs_again = std::ranges::count(by->request.plan, step_kind::demote) > 0;
    co_return runs_again ? co_await note_step(by, step_kind::demote, "") : result<>{};
}

task<result<>> steward::note_step(shared_operation by, step_kind step, std::string note,
                                  checkpoint::report_part report) {
    if (by->done(step)) {
        co_return {};
    }
    const wall_time now = context_.loop().wall_now();
    co_return co_await context_.record(
        checkpoint::progress_note{.operation = by->number,
                                  .step = {{step, std::exchange(step_began_, now), now, std::move(note)}},
                                  .report = std::move(report)});
}

}  // namespace ferry::replicator
