ferry_test(security_test ferry_security OpenSSL::SSL)
