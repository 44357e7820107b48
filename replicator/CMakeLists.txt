ferry_library(ferry_replicator
  PUBLIC ferry_base ferry_client
  PRIVATE PkgConfig::re2 yaml-cpp)

# Apart, so that only it waits for and links gRPC.
add_subdirectory(service)
