#include "replicator/failover/failover_desk.hpp"

#include <algorithm>

#include "base/async/combinators.hpp"
#include "base/log.hpp"
#include "replicator/failover/aftermath/steward.hpp"
#include "replicator/failover/operation_runner.hpp"
#include "replicator/failover/operation_words.hpp"
#include "replicator/failover/readiness/readiness.hpp"
#include "replicator/failover/verify/verifier.hpp"

namespace ferry::replicator {
namespace {

constexpr duration desk_poll_interval = 100ms;
constexpr duration steward_interval = 1s;
constexpr duration steward_round_time_max = 30s;
// A process that has just been started in an emergency needs a moment to read its journal.
constexpr duration first_reading_time = 5s;
constexpr std::size_t request_id_length_max = 128;

result<> check_has_no_blocker(const operation& draft) {
    std::string blockers;
    for (const finding& found : draft.findings) {
        blockers += found.level == severity::blocker ? " " + found.text : "";
    }
    const bool is_busy = std::ranges::count(draft.findings, "busy", &finding::code) > 0;
    if (!blockers.empty()) {
        return fail(is_busy ? error_kind::in_use : error_kind::refused, "nothing was changed.{}", blockers);
    }
    return {};
}

// A region's loss is often also an election on the target, which passes in seconds.
task<result<operation>> assess_patiently(failover_context& context, const operation_order& order) {
    const instant deadline = context.loop().now() + first_reading_time;
    while (true) {
        result<operation> draft = co_await assess(context, order);
        if (draft || !kafka::is_retriable(kafka::code_of(draft.error())) ||
            context.loop().now() >= deadline) {
            co_return draft;
        }
        co_await context.loop().sleep_for(desk_poll_interval);
    }
}

}  // namespace

failover_desk::failover_desk(environment& env, failover_host& host, std::string instance_name)
    : env_{env}, host_{host}, instance_name_{std::move(instance_name)}, begun_{env.loop}, duties_{env.loop} {
    duties_.spawn(run_operations());
    duties_.spawn(keep_steward());
}

result<> failover_desk::check_has_journal() const {
    if (!host_.plan()) {
        return fail(error_kind::unreachable,
                    "{0} has not read its journal on {1} yet. See `ferry status {0}`", flow_name(),
                    host_.settings().target.alias);
    }
    return {};
}

task<result<>> failover_desk::read_journal() {
    for (const instant deadline = env_.loop.now() + first_reading_time;
         !host_.plan() && env_.loop.now() < deadline;) {
        co_await env_.loop.sleep_for(10ms);
    }
    CO_TRY(check_has_journal());
    co_return co_await host_.catch_up();
}

task<result<operation_view>> failover_desk::begin(operation_order order) {
    if (order.request_id.size() > request_id_length_max) {
        co_return fail(error_kind::invalid, "a request id has at most {} bytes", request_id_length_max);
    }
    CO_TRY(co_await read_journal());
    if (order.request_id.empty()) {
        order.request_id = fmt::format("{:012x}", env_.random.below(std::int64_t{1} << 48));
    } else if (const shared_operation earlier = state().find_request(order.request_id)) {
        if (earlier->request.kind != order.kind) {
            co_return fail(error_kind::invalid, "that request id belongs to the {} {}. Use a new one",
                           name_of(earlier->request.kind), operation_id(flow_name(), earlier->number));
        }
        co_return view_of(host_.settings(), state(), earlier);
    }
    if (host_.plan()->control->flow_retired()) {
        co_return fail(error_kind::refused, "{} is retired", flow_name());
    }

    failover_context context{env_, host_};
    CO_TRY_ASSIGN(operation draft, co_await assess_patiently(context, order));
    if (order.dry_run) {
        co_return view_of(host_.settings(), state(), std::make_shared<operation>(std::move(draft)));
    }
    // A retry may have overtaken its first attempt, which the check then found in its way.
    if (const shared_operation earlier = state().find_request(order.request_id)) {
        co_return view_of(host_.settings(), state(), earlier);
    }
    if (order.kind != operation_kind::drill || !state().admits(order.kind)) {
        CO_TRY(check_has_no_blocker(draft));
    }
    co_return co_await enter(std::move(draft));
}

task<result<operation_view>> failover_desk::enter(operation draft) {
    checkpoint::operation_request request = std::move(draft.request);
    request.runner = instance_name_;
    request.findings = std::move(draft.findings);
    for (finding& found : request.findings) {
        // A drill exists to find these.
        const bool fails_drill = request.kind == operation_kind::drill && found.level == severity::warning;
        found.level = fails_drill ? severity::blocker : found.level;
    }
    // A rescue counts afresh.
    if (request.kind != operation_kind::rescue) {
        std::ranges::transform(draft.partitions, std::back_inserter(request.partitions),
                               [](const auto& entry) { return entry.second; });
    }
    CO_TRY(co_await host_.record(checkpoint::failover_event{request}));
    const shared_operation begun = state().find_request(request.request_id);
    if (!begun) {
        co_return fail(error_kind::in_use,
                       "another operation came first, so nothing was changed. See `ferry operations list`");
    }
    log::info("{}: {} asks for a {} of {}", operation_id(flow_name(), begun->number), request.caller,
              name_of(request.kind), a_few_of(names_of(request.topics)));
    begun_.notify_all();
    co_return view_of(host_.settings(), state(), begun);
}

result<std::vector<operation_view>> failover_desk::operations() const {
    TRY(check_has_journal());
    std::vector<operation_view> views;
    for (const auto& [number, each] : state().operations()) {
        views.push_back(view_of(host_.settings(), state(), each));
    }
    return views;
}

task<result<operation_view>> failover_desk::find(std::int32_t number) {
    if (!host_.plan() || !state().find(number)) {
        CO_TRY(co_await read_journal());
    }
    const shared_operation found = state().find(number);
    if (!found) {
        co_return fail(
            error_kind::not_found,
            "there is no operation {}, or it is not among the last {}. See `ferry operations list`",
            operation_id(flow_name(), number), checkpoint::operations_kept_max);
    }
    co_return view_of(host_.settings(), state(), found);
}

task<result<operation_view>> failover_desk::cancel(std::int32_t number, std::string caller) {
    CO_TRY(co_await find(number));
    CO_TRY(co_await host_.record(checkpoint::failover_event{checkpoint::abandon_order{
        number, operation_state::cancelled, fmt::format("{} cancelled it.", caller)}}));
    CO_TRY_ASSIGN(operation_view view, co_await find(number));
    const operation& after = *view.operation;
    if (after.done(step_kind::promote)) {
        co_return fail(error_kind::refused,
                       "it is too late: {1} is promoted. While no application has written there, `ferry "
                       "failover {0} --undo` takes that back",
                       flow_name(), host_.settings().target.alias);
    }
    if (after.verdict == operation_state::succeeded) {
        co_return fail(error_kind::refused, "it is too late: the {} is done", name_of(after.request.kind));
    }
    co_return view;
}

task<result<std::vector<std::string>>> failover_desk::unfence(std::vector<std::string> topics) {
    CO_TRY(co_await read_journal());
    std::vector<std::string> fenced;
    for (const auto& [topic, fence] : state().fences()) {
        if (!fence.may_stand() || (!topics.empty() && std::ranges::count(topics, topic) == 0)) {
            continue;
        }
        if (const shared_operation active = state().active(); active && active->number == fence.operation) {
            co_return fail(
                error_kind::in_use,
                "the operation {0} needs its fence. Let it end, or run `ferry operations cancel {0}`",
                operation_id(flow_name(), active->number));
        }
        fenced.push_back(topic);
    }
    failover_context context{env_, host_};
    if (const result<> lifted = co_await fence_keeper{context}.lift(fenced); !lifted) {
        co_return fail(lifted.error().kind,
                       "the fence may still stand: {}. `ferry status {}` shows whether ferry keeps trying",
                       lifted.error().message, flow_name());
    }
    co_return fenced;
}

task<result<verification>> failover_desk::verify(verify_order order,
                                                 std::function<bool(const verification&)> report) {
    CO_TRY(co_await read_journal());
    failover_context context{env_, host_};
    co_return co_await verify_copies(context, std::move(order), std::move(report));
}

bool failover_desk::is_opposite_of(std::string_view flow) const {
    return std::ranges::count(host_.settings().opposites, flow, &opposite_flow::name) > 0;
}

result<std::string> failover_desk::way_back(const std::vector<std::string>& topics) const {
    TRY(check_has_journal());
    for (const auto& [number, promoted] : state().promotions()) {
        const shared_operation by = state().find(number);
        const auto is_asked_for = [&](const scoped_topic& topic) {
            return topics.empty() || std::ranges::count(topics, topic.name) > 0;
        };
        if (!by->request.reverse.name.empty() && std::ranges::any_of(promoted, is_asked_for)) {
            return by->request.reverse.name;
        }
    }
    return fail(error_kind::refused, "{} has {}", flow_name(),
                state().promotions().empty() ? "not failed over"
                                             : "no such topic that failed over with a reverse flow");
}

task<> failover_desk::run_operations() {
    std::int64_t last_heard = -1;
    for (instant heard_at = env_.loop.now();; co_await begun_.wait_for(desk_poll_interval)) {
        const shared_operation active = host_.plan() ? state().active() : nullptr;
        if (!active) {
            continue;
        }
        if (active->runner == instance_name_) {
            operation_runner runner{env_, host_, instance_name_, active->number};
            co_await runner.run();
        } else if (std::exchange(last_heard, active->last_heard) != active->last_heard) {
            heard_at = env_.loop.now();
        } else if (env_.loop.now() > heard_at + runner_silence_max) {
            log::warning("{}: its runner {} is silent, so this instance asks to take over",
                         operation_id(flow_name(), active->number), active->runner);
            std::ignore = co_await host_.record(checkpoint::failover_event{
                checkpoint::claim_order{active->number, instance_name_, last_heard}});
            heard_at = env_.loop.now();
        }
    }
}

task<> failover_desk::keep_steward() {
    std::optional<steward> present;
    std::int64_t answered = -1;
    for (instant next_round;; co_await env_.loop.sleep_for(desk_poll_interval)) {
        if (!host_.plan() || !host_.leads() || !steward::has_work(state())) {
            present.reset();
            problem_.reset();
            continue;
        }
        const bool is_asked =
            state().wants_recount() &&
            std::exchange(answered, host_.plan()->control->end()) != host_.plan()->control->end();
        if (env_.loop.now() < next_round && !is_asked) {
            continue;
        }
        if (!present) {
            present.emplace(env_, host_);
        }
        const auto outcome =
            co_await with_deadline(env_.loop, env_.loop.now() + steward_round_time_max, present->tend());
        const result<> tended = outcome.value_or(fail(error_kind::timed_out, "a cluster does not answer"));
        problem_ = tended ? std::nullopt : std::optional{tended.error().message};
        next_round = env_.loop.now() + steward_interval;
    }
}

}  // namespace ferry::replicator
