file(GLOB definitions CONFIGURE_DEPENDS definitions/*.def)
set(output ${FERRY_GENERATED_DIR}/kafka/wire)

set(generated ${output}/all_messages.hpp ${output}/error_codes.inc)
foreach(definition ${definitions})
  cmake_path(GET definition STEM name)
  list(APPEND generated ${output}/${name}.hpp ${output}/${name}.cpp)
endforeach()

add_custom_command(
  OUTPUT ${generated}
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generator/generate.py
          ${CMAKE_CURRENT_SOURCE_DIR} ${output}
  DEPENDS ${definitions} error_codes.txt generator/generate.py generator/definition.py
  COMMENT "Generating wire messages")

ferry_library(ferry_wire PUBLIC ferry_base)
target_sources(ferry_wire PRIVATE ${generated})
