#include "replicator/failover/operation_runner.hpp"

#include <algorithm>

#include "base/async/combinators.hpp"
#include "base/log.hpp"
#include "replicator/status/failover_control.hpp"

namespace ferry::replicator {
namespace {

constexpr duration attempt_time_max = 20s;
constexpr duration attempt_pause = 100ms;
constexpr duration heartbeat_interval = 2s;
// A step that cannot be rolled back is tried for this long. The steward then tends to what is left.
constexpr duration late_step_patience = 15s;
// Keeps a record below a broker's limit even if nothing in it compresses.
constexpr std::size_t rows_per_record_max = 10'000;

std::string_view what_is_left(step_kind failed, operation_kind kind) {
    if (failed == step_kind::grant) {
        return "Applications may be unable to write the target: see \"A fence by hand\" in docs/runbook.md.";
    }
    if (kind == operation_kind::drill) {
        return "The next drill removes what is left.";
    }
    return "A fence may still stand. `ferry status` shows it, and ferry lifts it as soon as it can.";
}

step_task check_step(workbench& bench) {
    const std::vector<finding>& findings = bench.subject->findings;
    const auto blocker = std::ranges::find(findings, severity::blocker, &finding::level);
    co_return blocker == findings.end() ? done() : refusal(blocker->text);
}

// Its record is all there is to it.
step_task demote_step(workbench& /*bench*/) {
    co_return done();
}

// The lanes go on by themselves, once the journal says that the operation is abandoned.
step_task roll_back_step(workbench& bench) {
    if (bench.request().kind == operation_kind::drill) {
        co_return co_await clean_up_step(bench);
    }
    std::vector<std::string> fenced;
    for (const auto& [topic, fence] : bench.context.failover().fences()) {
        if (fence.operation == bench.subject->number && fence.may_stand()) {
            fenced.push_back(topic);
        }
    }
    CO_TRY(co_await bench.fences.lift(fenced));
    co_return done(fenced.empty() ? "" : "The fence is lifted.");
}

step_task step_for(step_kind step, workbench& bench) {
    switch (step) {
        case step_kind::check: return check_step(bench);
        case step_kind::fence: return fence_step(bench);
        case step_kind::drain: return drain_step(bench);
        case step_kind::await_groups: return await_groups_step(bench);
        case step_kind::recount: return recount_step(bench);
        case step_kind::stop_lanes: return stop_lanes_step(bench);
        case step_kind::commit_offsets: return commit_offsets_step(bench);
        case step_kind::prepare: return prepare_step(bench);
        case step_kind::promote: return promote_step(bench);
        case step_kind::grant: return grant_step(bench);
        case step_kind::count_stranded: return count_stranded_step(bench);
        case step_kind::unfence: return unfence_step(bench);
        case step_kind::reverse: return reverse_step(bench);
        case step_kind::roll_back: return roll_back_step(bench);
        case step_kind::set_aside: return set_aside_step(bench);
        case step_kind::move_position: return move_position_step(bench);
        case step_kind::recall: return recall_step(bench);
        case step_kind::demote: return demote_step(bench);
        case step_kind::rehearse_offsets: return rehearse_offsets_step(bench);
        case step_kind::compare: return compare_step(bench);
        case step_kind::canary: return canary_step(bench);
        case step_kind::clean_up: return clean_up_step(bench);
    }
    return [](step_kind unknown) -> step_task {
        co_return refusal(fmt::format("Its step {} needs a newer ferry.", std::to_underlying(unknown)));
    }(step);
}

// Takes rows off a report until they fill a record.
checkpoint::report_part take_rows(checkpoint::report_part& report) {
    checkpoint::report_part part;
    for (std::size_t rows = 0;
         rows < rows_per_record_max && !(report.partitions.empty() && report.groups.empty());) {
        if (!report.partitions.empty()) {
            part.partitions.push_back(std::move(report.partitions.back()));
            report.partitions.pop_back();
            ++rows;
        } else {
            rows += 1 + part.groups.emplace_back(std::move(report.groups.back())).offsets.size();
            report.groups.pop_back();
        }
    }
    return part;
}

}  // namespace

task<> operation_runner::run() {
    task_group beside{bench_.context.loop()};
    beside.spawn(keep_in_touch());
    while ((bench_.subject = own())) {
        if (const result<> advanced = co_await advance(); !advanced) {
            waiting_for_ = advanced.error().message;
            co_await bench_.context.loop().sleep_for(attempt_pause);
            std::ignore = co_await bench_.context.host.catch_up();
        }
    }
}

shared_operation operation_runner::own() const {
    const shared_operation found = bench_.context.failover().find(number_);
    return found && found->is_active() && found->runner == instance_name_ ? found : nullptr;
}

// Fails while the operation has to wait.
task<result<>> operation_runner::advance() {
    const operation& subject = *bench_.subject;
    event_loop& loop = bench_.context.loop();
    const std::optional<step_kind> step = subject.current_step();
    if (!step) {
        co_return co_await end();
    }
    if (std::exchange(step_, step) != step) {
        bench_.step_began = loop.now();
        bench_.memory = {};
        waiting_for_ = subject.waiting_for;
    }
    const bool can_roll_back = subject.state == operation_state::running && !subject.is_irrevocable();
    if (can_roll_back && subject.request.deadline && loop.wall_now() > *subject.request.deadline) {
        co_return co_await abandon(fmt::format("Its time ran out at the step {}{}{}.", name_of(*step),
                                               waiting_for_.empty() ? "" : ", waiting for ", waiting_for_));
    }

    step_outcome outcome = co_await attempt(*step);
    if (outcome.is == step_outcome::kind::waiting) {
        waiting_for_ = outcome.text;
        outcome = (can_roll_back ? std::nullopt : give_up(*step)).value_or(outcome);
    }
    switch (outcome.is) {
        case step_outcome::kind::done: co_return co_await finish_step(*step, std::move(outcome));
        case step_outcome::kind::refused: co_return co_await abandon(std::move(outcome.text));
        case step_outcome::kind::deferred: co_return co_await end();
        case step_outcome::kind::waiting: break;
    }
    co_return fail(error_kind::in_use, "{}", outcome.text);
}

task<step_outcome> operation_runner::attempt(step_kind step) {
    event_loop& loop = bench_.context.loop();
    const auto outcome = co_await with_deadline(loop, loop.now() + attempt_time_max, step_for(step, bench_));
    if (!outcome) {
        co_return waiting_for("a cluster to answer");
    }
    co_return *outcome ? **outcome : waiting_for("{}", outcome->error().message);
}

std::optional<step_outcome> operation_runner::give_up(step_kind step) const {
    if (bench_.time_in_step() < late_step_patience) {
        return std::nullopt;
    }
    if (step == step_kind::reverse) {
        return step_outcome{step_outcome::kind::deferred};
    }
    const std::string_view next = what_is_left(step, bench_.request().kind);
    return done(
        "Not done.",
        {.findings = {{severity::blocker, "step_failed",
                       fmt::format("The step {} failed: {}. {}", name_of(step), waiting_for_, next)}}});
}

task<result<>> operation_runner::finish_step(step_kind step, step_outcome outcome) {
    failover_context& context = bench_.context;
    checkpoint::progress_note note{.operation = number_, .runner = instance_name_};
    note.report = take_rows(outcome.report);
    while (!outcome.report.partitions.empty() || !outcome.report.groups.empty()) {
        CO_TRY(co_await context.record(note));
        note.report = take_rows(outcome.report);
    }
    note.report.findings = std::move(outcome.report.findings);
    note.report.bystanders = std::move(outcome.report.bystanders);
    const operation& subject = *bench_.subject;
    note.step = {step, subject.steps.empty() ? subject.request.asked : subject.steps.back().ended,
                 context.loop().wall_now(), outcome.text};
    waiting_for_.clear();
    CO_TRY(co_await context.record(std::move(note)));
    if (const shared_operation now = context.failover().find(number_); now && now->done(step)) {
        log::info("{}: {} is done. {}", operation_id(context.flow.name, number_), name_of(step),
                  outcome.text);
    }
    co_return {};
}

task<result<>> operation_runner::abandon(std::string reason) {
    // A runner that was replaced may have seen its successor's work, and taken it for trouble.
    CO_TRY(co_await bench_.context.host.catch_up());
    if (!own()) {
        co_return {};
    }
    log::warning("{} is rolled back: {}", operation_id(bench_.context.flow.name, number_), reason);
    co_return co_await bench_.context.record(
        checkpoint::abandon_order{number_, operation_state::failed, std::move(reason)});
}

task<result<>> operation_runner::end() {
    return bench_.context.record(checkpoint::progress_note{
        .operation = number_, .runner = instance_name_, .ends = bench_.context.loop().wall_now()});
}

task<> operation_runner::keep_in_touch() {
    event_loop& loop = bench_.context.loop();
    for (instant last = loop.now();;) {
        co_await loop.sleep_for(heartbeat_interval / 4);
        const shared_operation now = own();
        if (now && (now->waiting_for != waiting_for_ || loop.now() >= last + heartbeat_interval)) {
            last = loop.now();
            std::ignore = co_await bench_.context.record(
                checkpoint::progress_note{number_, instance_name_, waiting_for_});
        }
    }
}

}  // namespace ferry::replicator
