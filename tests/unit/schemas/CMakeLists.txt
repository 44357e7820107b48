ferry_test(schemas_test ferry_schemas protobuf::libprotobuf)
