ferry_library(ferry_replicator
  PUBLIC ferry_checkpoint
  PRIVATE PkgConfig::re2 yaml-cpp)

# Apart, so that only it waits for and links gRPC.
add_subdirectory(service)
