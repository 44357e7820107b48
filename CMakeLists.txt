cmake_minimum_required(VERSION 3.25)
project(ferry VERSION 0.1.0 LANGUAGES CXX)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# Each folder may use only the ones above it.
add_subdirectory(base)
add_subdirectory(kafka)
add_subdirectory(proto)
add_subdirectory(checkpoint)
add_subdirectory(schemas)
add_subdirectory(replicator)
add_subdirectory(broker)
add_subdirectory(cli)

include(cmake/packaging.cmake)

option(FERRY_TESTS "Build the unit tests" ON)
if(FERRY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
