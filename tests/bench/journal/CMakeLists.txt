# Built by scripts/bench, and by the tests so that it keeps compiling.
add_executable(age_journal age_journal.cpp)
ferry_configure(age_journal)
target_link_libraries(age_journal PRIVATE ferry_checkpoint)
set_target_properties(age_journal PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
