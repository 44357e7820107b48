ferry_library(ferry_security
  PUBLIC ferry_base
  PRIVATE OpenSSL::SSL)
