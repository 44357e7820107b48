ferry_library(ferry_importing
  PUBLIC ferry_replicator
  PRIVATE PkgConfig::re2 yaml-cpp)
