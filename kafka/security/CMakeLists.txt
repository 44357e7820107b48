ferry_library(ferry_security
  PUBLIC ferry_base
  PRIVATE OpenSSL::SSL Boost::headers nlohmann_json::nlohmann_json PkgConfig::krb5 PkgConfig::krb5-gssapi)
