set(definitions journal.proto failover/events.proto)
list(TRANSFORM definitions REPLACE "(.+)\\.proto" "${FERRY_GENERATED_DIR}/checkpoint/\\1.pb.cc" OUTPUT_VARIABLE format)
list(TRANSFORM definitions PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
list(TRANSFORM format REPLACE "\\.cc$" ".h" OUTPUT_VARIABLE headers)
file(MAKE_DIRECTORY ${FERRY_GENERATED_DIR})
add_custom_command(
  OUTPUT ${format} ${headers}
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out ${FERRY_GENERATED_DIR} ${definitions}
  DEPENDS ${definitions}
  COMMENT "Generating the journal's messages")
set_source_files_properties(${format} PROPERTIES COMPILE_OPTIONS -w SKIP_UNITY_BUILD_INCLUSION ON)

ferry_library(ferry_checkpoint
  PUBLIC ferry_client
  PRIVATE protobuf::libprotobuf nlohmann_json::nlohmann_json)
target_sources(ferry_checkpoint PRIVATE ${format} ${headers})
