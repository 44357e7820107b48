ferry_library(ferry_replicator
  PUBLIC ferry_base ferry_client
  PRIVATE PkgConfig::re2)
