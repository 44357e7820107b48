ferry_library(ferry_broker_security
  PUBLIC ferry_broker_metadata ferry_security
  PRIVATE OpenSSL::Crypto nlohmann_json::nlohmann_json PkgConfig::krb5-gssapi)
