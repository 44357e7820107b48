ferry_library(ferry_broker_handlers
  PUBLIC ferry_broker_server ferry_broker_cluster ferry_broker_groups ferry_broker_transactions
  PRIVATE PkgConfig::re2)
