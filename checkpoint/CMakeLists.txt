set(format ${FERRY_GENERATED_DIR}/checkpoint/journal.pb.h ${FERRY_GENERATED_DIR}/checkpoint/journal.pb.cc)
file(MAKE_DIRECTORY ${FERRY_GENERATED_DIR})
add_custom_command(
  OUTPUT ${format}
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out ${FERRY_GENERATED_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/journal.proto
  DEPENDS journal.proto
  COMMENT "Generating the journal's messages")
set_source_files_properties(${format} PROPERTIES COMPILE_OPTIONS -w)

ferry_library(ferry_checkpoint
  PUBLIC ferry_client
  PRIVATE protobuf::libprotobuf)
target_sources(ferry_checkpoint PRIVATE ${format})
