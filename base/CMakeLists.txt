ferry_library(ferry_base
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE Boost::headers OpenSSL::Crypto yaml-cpp)
target_compile_definitions(ferry_base PRIVATE BOOST_ASIO_NO_DEPRECATED FERRY_VERSION="${PROJECT_VERSION}")
