ferry_library(ferry_broker_server PUBLIC ferry_wire prometheus-cpp::core)
