ferry_library(ferry_replicator
  PUBLIC ferry_base
  PRIVATE PkgConfig::re2)
