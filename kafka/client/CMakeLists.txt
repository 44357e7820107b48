ferry_library(ferry_client PUBLIC ferry_wire ferry_records ferry_security)
target_compile_definitions(ferry_client PRIVATE FERRY_VERSION="${PROJECT_VERSION}")
