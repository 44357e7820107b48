#pragma once

#include "ferry/v1/replicator.pb.h"
#include "replicator/service/call_context.hpp"

// What each call of the API does. They run on the flows' loop, and should answer by the deadline.
namespace ferry::replicator {

task<result<v1::GetStatusResponse>> serve(call_context call, v1::GetStatusRequest request);
task<result<v1::PauseResponse>> serve(call_context call, v1::PauseRequest request);
task<result<v1::ResumeResponse>> serve(call_context call, v1::ResumeRequest request);
task<result<v1::TranslateResponse>> serve(call_context call, v1::TranslateRequest request);
task<result<v1::MoveGroupResponse>> serve(call_context call, v1::MoveGroupRequest request);
task<result<v1::ReseedResponse>> serve(call_context call, v1::ReseedRequest request);
task<result<v1::RetireResponse>> serve(call_context call, v1::RetireRequest request);

}  // namespace ferry::replicator
