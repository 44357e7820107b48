#pragma once

#include <grpcpp/support/status.h>

#include "base/error.hpp"

namespace ferry::replicator {

// Call it before any other use of gRPC.
void prepare_grpc();

grpc::Status to_grpc_status(const error& failure);
error from_grpc_status(const grpc::Status& status);

}  // namespace ferry::replicator
