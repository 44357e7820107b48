#pragma once

#include "ferry/v1/replicator.pb.h"
#include "replicator/service/flow_set.hpp"

// What each call of the API does. They run on the flows' loop, and should answer by the deadline.
namespace ferry::replicator {

task<result<v1::GetStatusResponse>> serve(flow_set& flows, v1::GetStatusRequest request, instant deadline);
task<result<v1::PauseResponse>> serve(flow_set& flows, v1::PauseRequest request, instant deadline);
task<result<v1::ResumeResponse>> serve(flow_set& flows, v1::ResumeRequest request, instant deadline);
task<result<v1::TranslateResponse>> serve(flow_set& flows, v1::TranslateRequest request, instant deadline);
task<result<v1::MoveGroupResponse>> serve(flow_set& flows, v1::MoveGroupRequest request, instant deadline);
task<result<v1::ReseedResponse>> serve(flow_set& flows, v1::ReseedRequest request, instant deadline);
task<result<v1::RetireResponse>> serve(flow_set& flows, v1::RetireRequest request, instant deadline);

}  // namespace ferry::replicator
