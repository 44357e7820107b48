ferry_library(test_support PUBLIC ferry_base GTest::gmock)
