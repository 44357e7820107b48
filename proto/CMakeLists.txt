set(definitions ferry/v1/replicator.proto ferry/v1/failover.proto grpc/health/v1/health.proto)
set(generated ferry/v1/replicator.pb.cc ferry/v1/replicator.grpc.pb.cc
              ferry/v1/failover.pb.cc ferry/v1/failover.grpc.pb.cc grpc/health/v1/health.pb.cc)
list(TRANSFORM generated PREPEND ${FERRY_GENERATED_DIR}/)

add_custom_command(
  OUTPUT ${generated}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${FERRY_GENERATED_DIR}
  COMMAND protobuf::protoc --cpp_out=${FERRY_GENERATED_DIR} --grpc_out=${FERRY_GENERATED_DIR}
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ${definitions}
  DEPENDS ${definitions}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Generating the gRPC API")

add_library(ferry_api STATIC ${generated})
target_include_directories(ferry_api SYSTEM PUBLIC ${FERRY_GENERATED_DIR})
target_link_libraries(ferry_api PUBLIC protobuf::libprotobuf gRPC::grpc++)
# protoc gives every file the same local names.
set_target_properties(ferry_api PROPERTIES UNITY_BUILD OFF)
