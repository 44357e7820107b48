ferry_library(ferry_schemas
  PUBLIC ferry_base nlohmann_json::nlohmann_json
  PRIVATE ferry_records ferry_security PkgConfig::avro-c protobuf::libprotobuf simdjson::simdjson)
