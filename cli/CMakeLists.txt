file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(ferry ${sources})
ferry_configure(ferry)
set_target_properties(ferry PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(ferry PRIVATE FERRY_VERSION="${PROJECT_VERSION}")
target_link_libraries(ferry PRIVATE
  CLI11::CLI11
  ferry_base
  ferry_broker_node
  ferry_importing
  ferry_service)
