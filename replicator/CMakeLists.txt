set(bulletin ${FERRY_GENERATED_DIR}/replicator/flow/bulletin.pb.h ${FERRY_GENERATED_DIR}/replicator/flow/bulletin.pb.cc)
add_custom_command(
  OUTPUT ${bulletin}
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out ${FERRY_GENERATED_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/flow/bulletin.proto
  DEPENDS flow/bulletin.proto
  COMMENT "Generating the instances' messages")
set_source_files_properties(${bulletin} PROPERTIES COMPILE_OPTIONS -w)

ferry_library(ferry_replicator
  PUBLIC ferry_checkpoint ferry_schemas
  PRIVATE PkgConfig::re2 yaml-cpp protobuf::libprotobuf)
target_sources(ferry_replicator PRIVATE ${bulletin})

add_subdirectory(importing)

# Apart, so that only it waits for and links gRPC.
add_subdirectory(service)
