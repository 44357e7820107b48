ferry_test(fuzz_test ferry_fuzz)
