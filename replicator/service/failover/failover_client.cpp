#include "replicator/service/failover/failover_client.hpp"

#include "ferry/v1/failover.grpc.pb.h"

namespace ferry::replicator {

using failover_stub = v1::FailoverService::Stub;

template <class Response, class Method, class Request>
result<Response> failover_client::invoke(Method method, const Request& request) {
    grpc::ClientContext context;
    connection_.prepare(context);
    context.set_deadline(std::chrono::system_clock::now() + connection_.timeout());
    failover_stub stub{connection_.channel()};
    Response response;
    if (const grpc::Status status = (stub.*method)(&context, request, &response); !status.ok()) {
        return fail(connection_.explain(status));
    }
    return response;
}

template <class Response, class Method, class Request>
result<v1::Operation> failover_client::operation_from(Method method, const Request& request) {
    TRY_ASSIGN(Response response, invoke<Response>(method, request));
    return std::move(*response.mutable_operation());
}

template <class Response, class Method, class Request, class Show>
result<Response> failover_client::read_stream(Method method, const Request& request, const Show& show) {
    grpc::ClientContext context;
    connection_.prepare(context);
    failover_stub stub{connection_.channel()};
    const auto reader = (stub.*method)(&context, request);
    Response last;
    for (Response next; reader->Read(&next); last = next) {
        show(next);
    }
    if (const grpc::Status status = reader->Finish(); !status.ok()) {
        return fail(connection_.explain(status));
    }
    return last;
}

result<v1::Operation> failover_client::begin(const v1::FailoverRequest& request) {
    return operation_from<v1::FailoverResponse>(&failover_stub::Failover, request);
}

result<v1::Operation> failover_client::begin(const v1::FailbackRequest& request) {
    return operation_from<v1::FailbackResponse>(&failover_stub::Failback, request);
}

result<v1::Operation> failover_client::begin(const v1::RescueRequest& request) {
    return operation_from<v1::RescueResponse>(&failover_stub::Rescue, request);
}

result<v1::Operation> failover_client::begin(const v1::UndoRequest& request) {
    return operation_from<v1::UndoResponse>(&failover_stub::Undo, request);
}

result<v1::Operation> failover_client::begin(const v1::DrillRequest& request) {
    return operation_from<v1::DrillResponse>(&failover_stub::Drill, request);
}

result<v1::Operation> failover_client::get(const std::string& id) {
    v1::GetOperationRequest request;
    request.set_id(id);
    return operation_from<v1::GetOperationResponse>(&failover_stub::GetOperation, request);
}

result<v1::Operation> failover_client::cancel(const std::string& id) {
    v1::CancelOperationRequest request;
    request.set_id(id);
    return operation_from<v1::CancelOperationResponse>(&failover_stub::CancelOperation, request);
}

result<v1::ListOperationsResponse> failover_client::call(const v1::ListOperationsRequest& request) {
    return invoke<v1::ListOperationsResponse>(&failover_stub::ListOperations, request);
}

result<v1::UnfenceResponse> failover_client::call(const v1::UnfenceRequest& request) {
    return invoke<v1::UnfenceResponse>(&failover_stub::Unfence, request);
}

result<v1::Operation> failover_client::watch(const std::string& id,
                                             const std::function<void(const v1::Operation&)>& show) {
    v1::WatchOperationRequest request;
    request.set_id(id);
    const auto show_operation = [&](const v1::WatchOperationResponse& next) { show(next.operation()); };
    TRY_ASSIGN(auto last, read_stream<v1::WatchOperationResponse>(&failover_stub::WatchOperation, request,
                                                                  show_operation));
    return std::move(*last.mutable_operation());
}

result<v1::VerifyResponse> failover_client::verify(
    const v1::VerifyRequest& request, const std::function<void(const v1::VerifyResponse&)>& show) {
    return read_stream<v1::VerifyResponse>(&failover_stub::Verify, request, show);
}

}  // namespace ferry::replicator
