#include "replicator/service/failover/failover_calls.hpp"

#include <algorithm>

#include <google/protobuf/util/time_util.h>

#include "base/text/printable.hpp"
#include "base/text/quantities.hpp"
#include "replicator/service/failover/operation_message.hpp"

namespace ferry::replicator {
namespace {

using checkpoint::operation_kind;
using google::protobuf::util::TimeUtil;

constexpr duration operation_watch_interval = 50ms;
constexpr duration flows_watch_interval = 500ms;
constexpr std::int64_t verify_rate_min = 16 * kib;

// It keeps the flow alive through a reload.
result<std::shared_ptr<failover_control>> failovers_of(flow_set& flows, std::string_view name) {
    TRY_ASSIGN(const auto flow, flows.find(name));
    if (flow->failovers() == nullptr) {
        return fail(error_kind::unsupported, "{} cannot be failed over", flow->name());
    }
    return std::shared_ptr<failover_control>{flow, flow->failovers()};
}

result<duration> span_of(const google::protobuf::Duration& given, std::string_view field) {
    constexpr std::int64_t seconds_max = 366 * 24 * 3600;
    if (given.seconds() < 0 || given.nanos() < 0 || given.seconds() > seconds_max) {
        return fail(error_kind::invalid, "{} must be between 0 and a year", field);
    }
    return duration{TimeUtil::DurationToNanoseconds(given)};
}

template <class Request>
result<std::vector<std::string>> topics_of(const Request& request) {
    // An unset variable in a script must not go unnoticed.
    if (std::ranges::count(request.topics(), "") > 0) {
        return fail(error_kind::invalid, "a topic is empty; name none to mean the whole flow");
    }
    return std::vector<std::string>{request.topics().begin(), request.topics().end()};
}

template <class Request>
result<operation_order> order_of(operation_kind kind, const call_context& call, const Request& request) {
    const v1::OperationOptions& options = request.options();
    operation_order order{.kind = kind,
                          .request_id = options.request_id(),
                          .caller = call.caller,
                          .dry_run = options.dry_run()};
    if (options.has_timeout()) {
        TRY_ASSIGN(order.timeout, span_of(options.timeout(), "the timeout"));
    }
    if constexpr (requires { request.topics(); }) {
        TRY_ASSIGN(order.topics, topics_of(request));
    }
    if constexpr (requires { request.producers_stopped(); }) {
        order.producers_stopped = request.producers_stopped();
    }
    if constexpr (requires { request.no_reverse(); }) {
        order.no_reverse = request.no_reverse();
    }
    return order;
}

template <class Response>
task<result<Response>> begin_operation(flow_set& flows, std::string flow, operation_order order) {
    CO_TRY_ASSIGN(const auto failovers, failovers_of(flows, flow));
    CO_TRY_ASSIGN(const operation_view view, co_await failovers->begin(std::move(order)));
    Response response;
    *response.mutable_operation() = operation_message(view, true);
    co_return response;
}

// An instance may run either direction without the other.
result<std::string> find_way_back(flow_set& flows, const std::string& flow, const operation_order& order) {
    const auto forward = failovers_of(flows, flow);
    const result<std::string> named = forward ? (*forward)->way_back(order.topics) : fail(forward.error());
    for (const auto& other : flows.all()) {
        failover_control* failovers = other->failovers();
        if (failovers == nullptr || !failovers->is_opposite_of(flow)) {
            continue;
        }
        const auto is_repeated = [&](const operation_view& view) {
            return view.operation->request.request_id == order.request_id;
        };
        if (!forward || named == other->name() ||
            std::ranges::any_of(failovers->operations().value_or(std::vector<operation_view>{}),
                                is_repeated)) {
            return other->name();
        }
    }
    TRY(named);
    return fail(error_kind::refused,
                "the reverse flow {} does not run on this instance. `ferry status {}` says if it has yet to "
                "start. If "
                "it runs elsewhere, give this command there",
                *named, flow);
}

struct named_operation {
    std::shared_ptr<failover_control> failovers;
    std::int32_t number = 0;
};

result<named_operation> parse_id(flow_set& flows, const std::string& id) {
    const std::size_t slash = id.rfind('/');
    const std::int64_t number =
        slash == std::string::npos ? 0 : parse_integer(id.substr(slash + 1)).value_or(0);
    if (number < 1 || number > INT32_MAX) {
        return fail(error_kind::invalid,
                    "an operation's id is like east-to-west/3. See `ferry operations list`");
    }
    TRY_ASSIGN(auto failovers, failovers_of(flows, std::string_view{id}.substr(0, slash)));
    return named_operation{std::move(failovers), static_cast<std::int32_t>(number)};
}

result<wall_time> moment_of(const google::protobuf::Timestamp& given) {
    if (given.seconds() < 0 || given.seconds() > TimeUtil::kTimestampMaxSeconds) {
        return fail(error_kind::invalid, "a time must be between 1970 and 9999");
    }
    return wall_time_from_millis(TimeUtil::TimestampToMilliseconds(given));
}

}  // namespace

task<result<v1::FailoverResponse>> serve(call_context call, v1::FailoverRequest request) {
    if (!request.force() && (request.source_alive() || request.has_max_loss())) {
        co_return fail(error_kind::invalid,
                       "--source-alive and --max-loss go with --force; a planned failover loses nothing");
    }
    CO_TRY_ASSIGN(
        operation_order order,
        order_of(request.force() ? operation_kind::forced : operation_kind::planned, call, request));
    order.source_alive = request.source_alive();
    if (request.has_max_loss()) {
        CO_TRY_ASSIGN(order.max_loss, span_of(request.max_loss(), "the loss"));
    }
    co_return co_await begin_operation<v1::FailoverResponse>(call.flows, request.flow(), std::move(order));
}

task<result<v1::FailbackResponse>> serve(call_context call, v1::FailbackRequest request) {
    CO_TRY_ASSIGN(operation_order order, order_of(operation_kind::failback, call, request));
    order.fails_back = request.flow();
    CO_TRY_ASSIGN(std::string reverse, find_way_back(call.flows, request.flow(), order));
    co_return co_await begin_operation<v1::FailbackResponse>(call.flows, std::move(reverse),
                                                             std::move(order));
}

task<result<v1::RescueResponse>> serve(call_context call, v1::RescueRequest request) {
    CO_TRY_ASSIGN(operation_order order, order_of(operation_kind::rescue, call, request));
    switch (request.stranded()) {
        case v1::STRANDED_CHOICE_APPEND: order.choice = checkpoint::rescue_choice::append; break;
        case v1::STRANDED_CHOICE_SIDE_TOPIC: order.choice = checkpoint::rescue_choice::side_topic; break;
        case v1::STRANDED_CHOICE_LEAVE: order.choice = checkpoint::rescue_choice::leave; break;
        default:
            co_return fail(error_kind::invalid,
                           "say what becomes of the stranded records: append, side-topic or leave");
    }
    co_return co_await begin_operation<v1::RescueResponse>(call.flows, request.flow(), std::move(order));
}

task<result<v1::UndoResponse>> serve(call_context call, v1::UndoRequest request) {
    CO_TRY_ASSIGN(operation_order order, order_of(operation_kind::undo, call, request));
    co_return co_await begin_operation<v1::UndoResponse>(call.flows, request.flow(), std::move(order));
}

task<result<v1::DrillResponse>> serve(call_context call, v1::DrillRequest request) {
    CO_TRY_ASSIGN(operation_order order, order_of(operation_kind::drill, call, request));
    order.keeps_groups = request.keep_groups();
    co_return co_await begin_operation<v1::DrillResponse>(call.flows, request.flow(), std::move(order));
}

task<result<v1::UnfenceResponse>> serve(call_context call, v1::UnfenceRequest request) {
    CO_TRY_ASSIGN(const auto failovers, failovers_of(call.flows, request.flow()));
    CO_TRY_ASSIGN(std::vector<std::string> topics, topics_of(request));
    CO_TRY_ASSIGN(const std::vector<std::string> lifted, co_await failovers->unfence(std::move(topics)));
    v1::UnfenceResponse response;
    for (const std::string& topic : lifted) {
        response.add_topics(printable(topic));
    }
    co_return response;
}

task<result<v1::GetOperationResponse>> serve(call_context call, v1::GetOperationRequest request) {
    CO_TRY_ASSIGN(const named_operation named, parse_id(call.flows, request.id()));
    CO_TRY_ASSIGN(const operation_view view, co_await named.failovers->find(named.number));
    v1::GetOperationResponse response;
    *response.mutable_operation() = operation_message(view, true);
    co_return response;
}

task<result<v1::ListOperationsResponse>> serve(call_context call, v1::ListOperationsRequest request) {
    std::vector<operation_view> views;
    if (request.has_flow()) {
        CO_TRY_ASSIGN(const auto failovers, failovers_of(call.flows, request.flow()));
        CO_TRY_ASSIGN(views, failovers->operations());
    }
    for (const auto& flow : request.has_flow() ? decltype(call.flows.all()){} : call.flows.all()) {
        if (auto more = flow->failovers() != nullptr ? flow->failovers()->operations()
                                                     : std::vector<operation_view>{}) {
            std::ranges::move(*more, std::back_inserter(views));
        }
    }
    std::ranges::sort(views, {}, [](const operation_view& view) {
        return std::pair{view.operation->request.asked, view.operation->number};
    });
    v1::ListOperationsResponse response;
    for (const operation_view& view : views) {
        *response.add_operations() = operation_message(view, false);
    }
    co_return response;
}

task<result<v1::CancelOperationResponse>> serve(call_context call, v1::CancelOperationRequest request) {
    CO_TRY_ASSIGN(const named_operation named, parse_id(call.flows, request.id()));
    CO_TRY_ASSIGN(const operation_view view, co_await named.failovers->cancel(named.number, call.caller));
    v1::CancelOperationResponse response;
    *response.mutable_operation() = operation_message(view, false);
    co_return response;
}

task<result<>> serve(call_context call, v1::WatchOperationRequest request,
                     stream_sender<v1::WatchOperationResponse> send) {
    checkpoint::shared_operation seen;
    for (std::string sent;; co_await call.loop.sleep_for(operation_watch_interval)) {
        // By its name each time, since a reload replaces the flow.
        CO_TRY_ASSIGN(const named_operation named, parse_id(call.flows, request.id()));
        CO_TRY_ASSIGN(const operation_view view, co_await named.failovers->find(named.number));
        if (std::exchange(seen, view.operation) == view.operation) {
            continue;
        }
        v1::WatchOperationResponse response;
        *response.mutable_operation() = operation_message(view, !seen->is_active());
        const std::string bytes = response.SerializeAsString();
        if ((std::exchange(sent, bytes) != bytes && !send(std::move(response))) || !seen->is_active()) {
            co_return {};
        }
    }
}

task<result<>> serve(call_context call, v1::WatchFlowsRequest request,
                     stream_sender<v1::WatchFlowsResponse> send) {
    if (request.has_flow()) {
        CO_TRY(call.flows.find(request.flow()));
    }
    for (std::map<std::string, std::string> sent;; co_await call.loop.sleep_for(flows_watch_interval)) {
        for (const flow_status& flow : co_await call.flows.statuses()) {
            v1::WatchFlowsResponse change = flow_change_message(flow);
            const std::string bytes = change.SerializeAsString();
            const bool is_wanted = !request.has_flow() || request.flow() == flow.name;
            if (is_wanted && std::exchange(sent[flow.name], bytes) != bytes && !send(std::move(change))) {
                co_return {};
            }
        }
    }
}

task<result<>> serve(call_context call, v1::VerifyRequest request, stream_sender<v1::VerifyResponse> send) {
    CO_TRY_ASSIGN(const auto failovers, failovers_of(call.flows, request.flow()));
    verify_order order;
    CO_TRY_ASSIGN(order.topics, topics_of(request));
    if (request.has_from()) {
        CO_TRY_ASSIGN(order.from, moment_of(request.from()));
    }
    if (request.has_until()) {
        CO_TRY_ASSIGN(order.until, moment_of(request.until()));
    }
    if (order.from && order.until && *order.until <= *order.from) {
        co_return fail(error_kind::invalid, "the range ends before it begins");
    }
    if (request.has_bytes_per_second() && request.bytes_per_second() < verify_rate_min) {
        co_return fail(error_kind::invalid, "the rate is at least {} a second", size_text(verify_rate_min));
    }
    order.bytes_per_second =
        request.has_bytes_per_second() ? request.bytes_per_second() : order.bytes_per_second;
    const auto report = [&](const verification& so_far) { return send(verification_message(so_far, false)); };
    CO_TRY_ASSIGN(const verification outcome, co_await failovers->verify(std::move(order), report));
    send(verification_message(outcome, true));
    co_return {};
}

}  // namespace ferry::replicator
