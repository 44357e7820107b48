#include <algorithm>

#include "replicator/failover/steps/steps.hpp"

namespace ferry::replicator {
namespace {

// Has the steward of a journal count again, and gives the state that holds its answer, or null until then.
template <class Ask>
task<result<shared_control>> fresh_count(workbench& bench, shared_control control, Ask ask) {
    if (!bench.memory.recount_asked_at) {
        CO_TRY(co_await ask(checkpoint::recount_order{}));
        bench.memory.recount_asked_at = control->end();
        co_return nullptr;
    }
    const bool is_answered =
        control->end() > *bench.memory.recount_asked_at && !control->failover().wants_recount();
    co_return is_answered ? control : nullptr;
}

task<step_outcome> count_again_later(workbench& bench, std::string topic, std::string alias) {
    bench.memory.recount_asked_at.reset();
    const step_outcome obstacle =
        waiting_for("{} on {} to have no open transaction, and a leader for every partition", topic, alias);
    bench.memory.count_obstacle = obstacle;
    co_await bench.context.loop().sleep_for(1s);
    co_return obstacle;
}

// The rows of the operation's topics, or what keeps them from being known.
step_task count_own(workbench& bench) {
    failover_context& context = bench.context;
    for (const scoped_topic& topic : bench.request().topics) {
        // A failover in the other direction has given it back, and nobody counts it any more.
        if (context.failover().standing(topic.name).promoted_by == 0) {
            co_return refusal(fmt::format("{} is no longer failed over, so {} copies what was stranded.",
                                          topic.name, context.flow.name));
        }
    }
    const auto ask = [&](checkpoint::failover_event event) { return context.record(std::move(event)); };
    CO_TRY_ASSIGN(const shared_control control, co_await fresh_count(bench, context.control(), ask));
    if (!control) {
        co_return bench.memory.count_obstacle.value_or(
            waiting_for("the count of the stranded records on {}", context.source.alias()));
    }
    for (const scoped_topic& topic : bench.request().topics) {
        if (!control->failover().stranded_in(topic.name)) {
            co_return co_await count_again_later(bench, topic.name, context.source.alias());
        }
    }
    checkpoint::report_part report;
    for (const auto& [which, row] : control->failover().stranded()) {
        if (bench.subject->topic(which.topic) != nullptr) {
            report.partitions.push_back(row);
        }
    }
    co_return done(fmt::format("{} stranded.", counted(stranded_total(report.partitions), "record")), report);
}

// Groups are about to be placed on the target as if it had nothing but what this flow has brought.
step_task count_on_target(workbench& bench) {
    failover_context& context = bench.context;
    const checkpoint::reverse_flow& reverse = bench.request().reverse;
    CO_TRY(co_await context.look_at_source());
    const shared_control opposite = context.opposite(reverse.journal_topic);
    std::vector<std::string> topics;
    for (const scoped_topic& topic : bench.request().topics) {
        const checkpoint::failover_state* theirs = opposite ? &opposite->failover() : nullptr;
        const shared_operation by =
            theirs != nullptr ? theirs->find(theirs->standing(topic.local).promoted_by) : nullptr;
        if (by && by->topic(topic.local) != nullptr) {
            topics.push_back(topic.local);
        }
    }
    if (topics.empty()) {
        co_return done();
    }
    const auto ask = [&](checkpoint::failover_event event) {
        return context.tell_opposite(reverse.journal_topic, std::move(event));
    };
    CO_TRY_ASSIGN(const shared_control control, co_await fresh_count(bench, opposite, ask));
    if (!control) {
        co_return bench.memory.count_obstacle.value_or(
            waiting_for("{} to count the stranded records on {}", reverse.name, context.target.alias()));
    }
    for (const std::string& topic : topics) {
        const std::optional<std::int64_t> stranded = control->failover().stranded_in(topic);
        if (!stranded) {
            co_return co_await count_again_later(bench, topic, context.target.alias());
        }
        if (*stranded > 0) {
            co_return refusal(fmt::format(
                "{} on {} has {}. Stop whatever writes there, run `ferry rescue {}`, and try again.", topic,
                context.target.alias(), counted(*stranded, "stranded record"), reverse.name));
        }
    }
    co_return done("None is stranded.");
}

}  // namespace

step_task count_stranded_step(workbench& bench) {
    return count_own(bench);
}

step_task recount_step(workbench& bench) {
    if (bench.request().kind != operation_kind::rescue) {
        co_return co_await count_on_target(bench);
    }
    CO_TRY_ASSIGN(step_outcome outcome, co_await count_own(bench));
    if (const std::int64_t more = stranded_total(std::exchange(outcome.report.partitions, {})); more > 0) {
        outcome.report.findings.push_back(
            {severity::blocker, "stranded",
             fmt::format(
                 "Something still writes on {}, and has stranded {} since. Stop it, and rescue again.",
                 bench.context.source.alias(), counted(more, "record"))});
    }
    co_return outcome;
}

// The lanes do it either way, so the position moves in their own transaction.
step_task move_position_step(workbench& bench) {
    failover_context& context = bench.context;
    CO_TRY(co_await context.look_at_target());
    checkpoint::pass_over_order order;
    std::vector<std::string> behind;
    std::int64_t records = 0;
    for (auto [which, row] : bench.subject->partitions) {
        const checkpoint::partition_record& record = *context.offsets.record_of(which);
        const bool has_moved = record.position.value != row.position ||
                               record.source_topic_id != row.source_topic_id ||
                               row.stranded_from >= row.position;
        records += row.stranded;
        if (record.source_topic_id == row.source_topic_id && record.position.value >= row.source_end &&
            has_moved) {
            continue;
        }
        behind.push_back(which.text());
        row.position = record.position.value;
        const auto ordered = context.failover().passed_over().find(which);
        if (ordered == context.failover().passed_over().end() || ordered->second != row) {
            order.partitions.push_back(row);
        }
    }
    const bool appends = bench.request().choice == checkpoint::rescue_choice::append;
    if (behind.empty()) {
        co_return done(
            fmt::format("{} {}.", appends ? "Appended" : "Passed over", counted(records, "record")));
    }
    if (!appends && !order.partitions.empty()) {
        CO_TRY(co_await context.record(std::move(order)));
    }
    co_return waiting_for(
        "the lanes to pass the stranded records of {}. If that lasts, see `ferry status {}`",
        a_few_of(behind), context.flow.name);
}

}  // namespace ferry::replicator
