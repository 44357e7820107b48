#pragma once

#include <string>

#include "ferry/v1/failover.pb.h"

// Operations, for people.
namespace ferry::replicator {

// "Planned failover of east-to-west, from east to west: orders and payments"
std::string operation_title(const v1::Operation& operation);
// What a dry run would do, and what it would cost.
std::string plan_text(const v1::Operation& draft);
// One line.
std::string step_text(const v1::OperationStep& step);
std::string finding_text(const v1::Finding& finding);
// How it ended, and what to do next.
std::string outcome_text(const v1::Operation& operation);
// All of it.
std::string report_text(const v1::Operation& operation);
std::string operations_text(const v1::ListOperationsResponse& list);

std::string verification_text(const v1::VerifyResponse& outcome);
std::string progress_bar(const v1::VerifyResponse& so_far);

}  // namespace ferry::replicator
