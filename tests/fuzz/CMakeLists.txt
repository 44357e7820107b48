ferry_library(ferry_fuzz PUBLIC ferry_importing ferry_simulation OpenSSL::Crypto)
if(CMAKE_BUILD_TYPE STREQUAL "Release")
  target_compile_options(ferry_fuzz PRIVATE -O0)  # It instantiates a generator for every message.
endif()

add_subdirectory(command)
add_subdirectory(suite)
