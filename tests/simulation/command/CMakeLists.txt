add_executable(simulate main.cpp)
ferry_configure(simulate)
target_link_libraries(simulate PRIVATE ferry_simulation)
set_target_properties(simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
