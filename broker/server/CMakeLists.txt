ferry_library(ferry_broker_server PUBLIC ferry_broker_security prometheus-cpp::core)
