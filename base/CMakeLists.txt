ferry_library(ferry_base
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE Boost::headers spdlog::spdlog OpenSSL::Crypto yaml-cpp)
target_compile_definitions(ferry_base PRIVATE BOOST_ASIO_NO_DEPRECATED)
