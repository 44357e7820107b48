#include "replicator/service/calls.hpp"

#include "base/text/printable.hpp"
#include "replicator/service/status_message.hpp"

namespace ferry::replicator {
namespace {

// So that the caller hears what a group was waiting for, and not just that time ran out.
constexpr duration time_for_answering = 1s;

template <class Request>
result<std::optional<std::string>> topic_in(const Request& request) {
    // An unset variable in a script must not widen the call to the whole flow.
    if (request.has_topic() && request.topic().empty()) {
        return fail(error_kind::invalid, "the topic is empty; leave it out to mean the whole flow");
    }
    return request.has_topic() ? std::optional{request.topic()} : std::nullopt;
}

template <class Response, auto Change, class Request>
task<result<Response>> change_flow(flow_set& flows, Request request) {
    CO_TRY_ASSIGN(const auto flow, flows.find(request.flow()));
    CO_TRY_ASSIGN(auto topic, topic_in(request));
    CO_TRY(co_await (*flow.*Change)(std::move(topic)));
    co_return Response{};
}

template <class Response>
Response with_steps(const step_list& steps) {
    Response response;
    for (const std::string& step : steps) {
        response.add_steps(printable(step));
    }
    return response;
}

}  // namespace

task<result<v1::GetStatusResponse>> serve(call_context call, v1::GetStatusRequest request) {
    if (!request.has_flow()) {
        co_return status_message(co_await call.flows.statuses());
    }
    CO_TRY_ASSIGN(const auto flow, call.flows.find(request.flow()));
    const flow_status status = co_await call.flows.status_of(flow);
    co_return status_message({&status, 1});
}

task<result<v1::PauseResponse>> serve(call_context call, v1::PauseRequest request) {
    return change_flow<v1::PauseResponse, &flow_control::pause>(call.flows, std::move(request));
}

task<result<v1::ResumeResponse>> serve(call_context call, v1::ResumeRequest request) {
    return change_flow<v1::ResumeResponse, &flow_control::resume>(call.flows, std::move(request));
}

task<result<v1::TranslateResponse>> serve(call_context call, v1::TranslateRequest request) {
    CO_TRY_ASSIGN(const auto flow, call.flows.find(request.flow()));
    const direction towards = request.reverse() ? direction::to_source : direction::to_target;
    CO_TRY_ASSIGN(const translation found,
                  co_await flow->translate(request.topic(), request.partition(), request.offset(), towards));
    v1::TranslateResponse response;
    response.set_offset(found.offset);
    response.set_exact(found.exact);
    if (!found.exact) {
        response.set_explanation(printable(found.explanation));
    }
    co_return response;
}

task<result<v1::MoveGroupResponse>> serve(call_context call, v1::MoveGroupRequest request) {
    CO_TRY_ASSIGN(const auto flow, call.flows.find(request.flow()));
    auto change = request.follow() ? flow->follow_group(request.group(), call.deadline - time_for_answering)
                                   : flow->move_group(request.group(), call.deadline - time_for_answering);
    CO_TRY_ASSIGN(const group_status group, co_await change);
    v1::MoveGroupResponse response;
    *response.mutable_group() = group_message(group);
    co_return response;
}

task<result<v1::ReseedResponse>> serve(call_context call, v1::ReseedRequest request) {
    CO_TRY_ASSIGN(const auto flow, call.flows.find(request.flow()));
    CO_TRY_ASSIGN(const step_list steps, co_await flow->reseed(request.topic(), request.dry_run()));
    co_return with_steps<v1::ReseedResponse>(steps);
}

task<result<v1::RetireResponse>> serve(call_context call, v1::RetireRequest request) {
    CO_TRY_ASSIGN(const auto flow, call.flows.find(request.flow()));
    CO_TRY_ASSIGN(auto topic, topic_in(request));
    CO_TRY_ASSIGN(const step_list steps, co_await flow->retire(std::move(topic), request.dry_run()));
    co_return with_steps<v1::RetireResponse>(steps);
}

}  // namespace ferry::replicator
