# Built by scripts/bench, and by the tests so that they keep compiling.
pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka++)

foreach(tool relay stock_client)
  add_executable(${tool} ${tool}.cpp)
  ferry_configure(${tool})
  target_link_libraries(${tool} PRIVATE Threads::Threads)
  set_target_properties(${tool} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()
target_link_libraries(stock_client PRIVATE PkgConfig::rdkafka PkgConfig::libxxhash)
