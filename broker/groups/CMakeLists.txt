ferry_library(ferry_broker_groups
  PUBLIC ferry_broker_coordination prometheus-cpp::core
  PRIVATE PkgConfig::re2 PkgConfig::libxxhash)
