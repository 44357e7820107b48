ferry_library(ferry_schemas
  PUBLIC ferry_security nlohmann_json::nlohmann_json
  PRIVATE ferry_records PkgConfig::avro-c protobuf::libprotobuf simdjson::simdjson)
