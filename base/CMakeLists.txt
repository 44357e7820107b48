ferry_library(ferry_base
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE Boost::headers OpenSSL::Crypto yaml-cpp)
target_compile_definitions(ferry_base PRIVATE BOOST_ASIO_NO_DEPRECATED FERRY_VERSION="${PROJECT_VERSION}")

option(FERRY_PLANTED_BUGS "Compile the bugs that the simulator must catch. Never for a binary that is used" OFF)
configure_file(build_options.hpp.in ${FERRY_GENERATED_DIR}/base/build_options.hpp)
