#pragma once

#include "ferry/v1/failover.pb.h"
#include "replicator/service/call_context.hpp"

// What each call of FailoverService does, on the flows' loop.
namespace ferry::replicator {

task<result<v1::FailoverResponse>> serve(call_context call, v1::FailoverRequest request);
task<result<v1::FailbackResponse>> serve(call_context call, v1::FailbackRequest request);
task<result<v1::RescueResponse>> serve(call_context call, v1::RescueRequest request);
task<result<v1::UndoResponse>> serve(call_context call, v1::UndoRequest request);
task<result<v1::DrillResponse>> serve(call_context call, v1::DrillRequest request);
task<result<v1::UnfenceResponse>> serve(call_context call, v1::UnfenceRequest request);
task<result<v1::GetOperationResponse>> serve(call_context call, v1::GetOperationRequest request);
task<result<v1::ListOperationsResponse>> serve(call_context call, v1::ListOperationsRequest request);
task<result<v1::CancelOperationResponse>> serve(call_context call, v1::CancelOperationRequest request);

// The streams' work. `send` gives false once the caller has gone.
template <class Response>
using stream_sender = std::function<bool(Response)>;

task<result<>> serve(call_context call, v1::WatchOperationRequest request,
                     stream_sender<v1::WatchOperationResponse> send);
task<result<>> serve(call_context call, v1::WatchFlowsRequest request,
                     stream_sender<v1::WatchFlowsResponse> send);
task<result<>> serve(call_context call, v1::VerifyRequest request, stream_sender<v1::VerifyResponse> send);

}  // namespace ferry::replicator
