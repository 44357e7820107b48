#include "tests/simulation/scenario/on_call.hpp"

#include "base/async/combinators.hpp"
#include "base/log.hpp"

namespace ferry::simulation {
namespace {

using checkpoint::operation_kind;
using checkpoint::rescue_choice;
using replicator::flow_control;
using replicator::operation_view;

flow_plan away() {
    return {"east", "west"};
}

flow_plan homeward() {
    return {"west", "east"};
}

task<result<std::vector<operation_view>>> list_operations(flow_control& flow) {
    co_return flow.failovers()->operations();
}

}  // namespace

task<> on_call::play_episodes() {
    const std::vector<episode>& episodes = stage_.script.episodes;
    for (const episode& each : episodes) {
        co_await stage_.pause(2s, 6s);
        co_await rescue_stranded();
        const bool is_promoted = co_await (each == episode::forced ? force_over() : fail_over(each));
        if (!is_promoted) {
            continue;
        }
        co_await stage_.pause(1s, 5s);
        co_await end_promotion();
        if (&each != &episodes.back() || stage_.script.ends_at_home) {
            co_await fail_back();
        }
    }
}

task<> on_call::move_group() {
    const plan& script = stage_.script;
    co_await workload_.stop_consumer();
    stage_.awaited = "the-move-of-the-group";
    const auto move = [this](flow_control& flow) {
        return flow.move_group(group_name, stage_.env().loop.now() + 10s);
    };
    // A group with members is also safe if it just starts over there, though it may read some records again.
    const bool is_unannounced = script.has(trait::membership) && stage_.chance().one_in(2);
    while (!is_unannounced) {
        const auto moved = co_await stage_.ask_ferry<replicator::group_status>(away().name(), move);
        if (moved || moved.error().kind == error_kind::not_found) {  // It has never committed.
            break;
        }
        log::info("on-call: no move: {}", moved.error().message);
        co_await stage_.pause(300ms, 1s);
    }
    // In a mesh no flow relates two copies of a third region's topic.
    const bool has_exact_offsets =
        script.shape != topology::mesh && (script.is_one_way() || !script.keeps_names);
    workload_.start_consumer("west", has_exact_offsets && !is_unannounced);
}

task<bool> on_call::fail_over(episode how) {
    co_await workload_.stop_consumer();
    const std::int64_t asked = stage_.now();
    if (!co_await (how == episode::contested ? race_a_colleague() : begin_and_await(how))) {
        workload_.start_consumer("east", false);
        co_return false;
    }
    co_await note_promotion("planned", asked);
    co_await move_applications(away(), asked);
    co_return true;
}

task<bool> on_call::begin_and_await(episode how) {
    const std::int32_t number = co_await begin(away().name(), new_order(operation_kind::planned));
    if (how == episode::cancelled) {
        co_await stage_.pause(0ms, 1500ms);
        std::ignore = co_await stage_.ask_ferry<operation_view>(away().name(), [number](flow_control& flow) {
            return flow.failovers()->cancel(number, "on-call");
        });
    }
    co_return (co_await await_end(away().name(), number))->is_irrevocable();
}

// Both ask at once, and go on asking until west is promoted or each has had a turn.
task<bool> on_call::race_a_colleague() {
    std::vector orders{new_order(operation_kind::planned), new_order(operation_kind::planned)};
    int promotions = 0;
    for (; !orders.empty() && promotions == 0; co_await stage_.pause(100ms, 500ms)) {
        stage_.awaited = "the-start-of-a-contested-failover";
        co_await rescue_stranded();
        std::vector<task<result<operation_view>>> attempts;
        attempts.reserve(orders.size());
        for (const order& each : orders) {
            attempts.push_back(try_to_begin(away().name(), each));
        }
        for (const auto& begun : co_await when_all(stage_.env().loop, std::move(attempts))) {
            if (begun) {
                const outcome ended = co_await await_end(away().name(), begun->operation->number);
                promotions += ended->is_irrevocable() ? 1 : 0;
                std::erase_if(
                    orders, [&](const order& each) { return each.request_id == ended->request.request_id; });
            }
        }
    }
    stage_.note({.kind = event_kind::await,
                 .outcome = promotions <= 1 ? call_outcome::ok : call_outcome::failed,
                 .what = "one-of-two-callers-to-be-refused"});
    co_return promotions > 0;
}

task<bool> on_call::force_over() {
    is_exact_ = false;
    stage_.set_east_cut_off(true);
    co_await stage_.pause(0s, 2s);
    workload_.crash_consumer();
    order wanted = new_order(operation_kind::forced);
    wanted.source_alive = true;  // A reply that was on its way may still arrive.
    const outcome ended = co_await await_end(away().name(), co_await begin(away().name(), wanted));
    if (ended->is_irrevocable()) {
        co_await note_promotion("forced");
        workload_.start_producers("west");
        workload_.start_consumer("west", false);
        co_await stage_.pause(0s, 3s);
        co_await workload_.stop_producers("east");
    } else {
        workload_.start_consumer("east", false);
    }
    stage_.set_east_cut_off(false);
    co_return ended->is_irrevocable();
}

task<> on_call::fail_back() {
    co_await rescue_stranded();
    co_await stage_.pause(0s, 2s);
    co_await workload_.stop_consumer();
    while (true) {
        const std::int64_t asked = stage_.now();
        order wanted = new_order(operation_kind::failback);
        wanted.fails_back = away().name();
        const std::int32_t number = co_await begin(homeward().name(), wanted);
        if ((co_await await_end(homeward().name(), number))->is_irrevocable()) {
            co_return co_await move_applications(homeward(), asked);
        }
        co_await rescue_stranded();
    }
}

task<> on_call::move_applications(flow_plan along, std::int64_t fence_asked) {
    const std::int64_t fenced_since = stage_.now();
    workload_.start_producers(along.to);
    workload_.start_consumer(along.to, is_exact_);
    // The old producers run into the fence for a while.
    co_await stage_.pause(500ms, 1s);
    const plan& script = stage_.script;
    const bool must_stand =
        !script.keeps_names || script.has(trait::acls) || stage_.now() < fence_asked + fence_hold / 1us;
    if (must_stand && !script.has(fault_kind::clock_jump) && !script.has(fault_kind::reverted_fence)) {
        for (int partition = 0; partition < stage_.script.partitions; ++partition) {
            stage_.note({.kind = event_kind::fenced,
                         .began = fenced_since,
                         .log = stage_.log_name(along.from, {topic_name, partition})});
        }
    }
    if (script.has(trait::stragglers)) {
        co_await unfence(along);
        co_await stage_.pause(0s, 2s);
    }
    co_await workload_.stop_producers(along.from);
    if (script.keeps_names && stage_.chance().one_in(2)) {
        co_await unfence(along);
    }
}

task<> on_call::unfence(flow_plan along) {
    std::ignore = co_await stage_.ask_ferry<std::vector<std::string>>(
        along.name(), [](flow_control& flow) { return flow.failovers()->unfence({}); });
}

task<> on_call::note_promotion(std::string how, std::int64_t asked) {
    stage_.awaited = "the-ends-of-the-copies";
    const std::int64_t began = stage_.now();
    const std::string topic = stage_.script.copy_name("east", topic_name);
    for (int partition = 0; partition < stage_.script.partitions; ++partition) {
        const std::int64_t end = co_await clients_.end_of("west", {topic, partition});
        promotion_.push_back({.kind = event_kind::promoted,
                              .began = began,
                              .copy = stage_.log_name("west", {topic, partition}),
                              .offset = end,
                              .what = how,
                              .asked = asked});
    }
}

// Before a rescue or a failback lets the mirror write there again.
task<> on_call::end_promotion() {
    stage_.awaited = "the-ends-of-the-copies";
    const std::string topic = stage_.script.copy_name("east", topic_name);
    for (int partition = 0; event & each : std::exchange(promotion_, {})) {
        each.end = co_await clients_.end_of("west", {topic, partition++});
        stage_.note(std::move(each));
    }
}

on_call::order on_call::new_order(operation_kind kind) {
    order made{
        .kind = kind, .request_id = fmt::format("order-{}", ++orders_), .caller = "on-call", .timeout = 30s};
    if (stage_.script.has(trait::one_topic_scope) &&
        (kind == operation_kind::planned || kind == operation_kind::forced)) {
        made.topics = {topic_name};
    }
    return made;
}

task<result<operation_view>> on_call::try_to_begin(std::string flow, order wanted) {
    auto begun = co_await stage_.ask_ferry<operation_view>(
        flow, [wanted](flow_control& asked) { return asked.failovers()->begin(wanted); });
    if (!begun) {
        log::info("on-call: no {} of {}: {}", name_of(wanted.kind), flow, begun.error().message);
    }
    co_return begun;
}

// The request id stays the same, since an attempt that was not answered may yet take effect.
task<std::int32_t> on_call::begin(std::string flow, order wanted) {
    while (true) {
        stage_.awaited = fmt::format("the-start-of-a-{}", name_of(wanted.kind));
        if (const auto begun = co_await try_to_begin(flow, wanted)) {
            co_return begun->operation->number;
        }
        co_await stage_.pause(300ms, 1s);
        co_await rescue_stranded();
    }
}

task<on_call::outcome> on_call::await_end(std::string flow, std::int32_t number) {
    stage_.awaited = "the-end-of-" + replicator::operation_id(flow, number);
    for (;; co_await stage_.pause(50ms, 300ms)) {
        const auto view = co_await stage_.ask_ferry<operation_view>(
            flow, [number](flow_control& asked) { return asked.failovers()->find(number); });
        if (view && !view->operation->is_active()) {
            const checkpoint::operation& ended = *view->operation;
            const bool has_succeeded = ended.state == checkpoint::operation_state::succeeded;
            stage_.note({.kind = event_kind::operation,
                         .outcome = has_succeeded ? call_outcome::ok : call_outcome::failed,
                         .what = std::string{name_of(ended.request.kind)}});
            co_return view->operation;
        }
    }
}

task<> on_call::rescue_stranded() {
    for (const flow_plan& flow : {away(), homeward()}) {
        std::ignore = co_await rescue(flow);
        std::ignore = co_await note_rescues(flow);
    }
}

task<result<>> on_call::rescue(flow_plan flow) {
    constexpr std::array choices{rescue_choice::append, rescue_choice::side_topic, rescue_choice::leave};
    CO_TRY_ASSIGN(const replicator::flow_status status, co_await stage_.status_of(flow.name()));
    const auto has_stranded = [](const auto& topic) { return topic.stranded_records > 0; };
    if (std::ranges::any_of(status.failover.topics, has_stranded)) {
        is_exact_ = false;
        order wanted = new_order(operation_kind::rescue);
        wanted.choice = stage_.chance().one_of(choices);
        // That would wait for the topic's timestamp type to be changed.
        if (wanted.choice == rescue_choice::append && stage_.script.keeps_names &&
            stage_.script.has(trait::append_time)) {
            wanted.choice = rescue_choice::side_topic;
        }
        CO_TRY_ASSIGN(const operation_view begun, co_await try_to_begin(flow.name(), wanted));
        co_await await_end(flow.name(), begun.operation->number);
    }
    co_return {};
}

// From the list of operations, which also has those whose start was not answered.
task<result<>> on_call::note_rescues(flow_plan flow) {
    CO_TRY_ASSIGN(const auto views,
                  co_await stage_.ask_ferry<std::vector<operation_view>>(flow.name(), list_operations));
    for (const operation_view& view : views) {
        const checkpoint::operation& each = *view.operation;
        if (each.request.kind != operation_kind::rescue || each.request.choice == rescue_choice::append) {
            continue;
        }
        for (const auto& [which, row] : each.partitions) {
            if (row.stranded > 0) {
                stage_.note_once({.kind = event_kind::stranded,
                                  .log = stage_.log_name(flow.from, which),
                                  .offset = row.stranded_from,
                                  .end = row.source_end});
            }
        }
    }
    co_return {};
}

}  // namespace ferry::simulation
