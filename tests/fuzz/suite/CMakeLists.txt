ferry_test(fuzz_test ferry_fuzz)
target_compile_definitions(fuzz_test PRIVATE FERRY_FINDINGS="${CMAKE_CURRENT_SOURCE_DIR}/../findings")
