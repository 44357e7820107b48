ferry_test(base_test ferry_base)
