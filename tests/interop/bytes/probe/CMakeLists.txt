add_executable(bytes_probe main.cpp)
ferry_configure(bytes_probe)
target_link_libraries(bytes_probe PRIVATE ferry_wire ferry_records)
set_target_properties(bytes_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_compile_options(bytes_probe PRIVATE -O0)  # It instantiates a printer for every message.
