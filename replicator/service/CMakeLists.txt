ferry_library(ferry_service
  PUBLIC ferry_replicator ferry_api
  PRIVATE gRPC::grpc++_reflection prometheus-cpp::core)
