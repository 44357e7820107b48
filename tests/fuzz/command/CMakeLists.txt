# Every tree compiles it, for the sake of lint. Only one with coverage links it.
add_library(fuzz_entry OBJECT main.cpp)
ferry_configure(fuzz_entry)
target_link_libraries(fuzz_entry PUBLIC ferry_fuzz)

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_entry -fsanitize=fuzzer)
  set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
